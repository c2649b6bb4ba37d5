#pragma once

#include <kj/compat/http.h>

#include <optional>

#include "tools/http/server.hpp"

namespace troupe {

// What all connections share.
struct Front {
  Front(Service& served, Identities known, kj::Timer& clock);

  Service& service;
  Identities identities;
  kj::Timer& timer;
  kj::HttpHeaderId authorization;
  kj::HttpHeaderId idempotency_key;
  kj::Own<kj::HttpHeaderTable> headers;
};

// Serves one connection. `peer` is who it is known to be; else each request must carry a token.
kj::Own<kj::HttpService> serve_connection(Front& front, std::optional<Principal> peer);

kj::Promise<void> send_problem(const Front& front, const Error& error, kj::HttpService::Response& response);

}  // namespace troupe
