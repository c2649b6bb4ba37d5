#pragma once

#include <kj/compat/http.h>

#include <map>

#include "runtime/access/throttle.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// Who is at the other end of a connection.
struct Caller {
  std::optional<UserName> user;  // If that is known; else each request must carry a token.
  std::string origin;
  bool secure = false;
  bool one_too_many = false;
};

// Of one Unix user, or one address.
inline constexpr unsigned most_connections_of_caller = 1024;

// What all connections share. It is used on their thread alone.
struct Front {
  Front(Service& served, kj::AsyncIoContext& loop);

  // Each of these throws Failure past its limit.
  void count_request(const Principal& who);
  void check_intake() const;
  // For so much more of a request's body.
  [[nodiscard]] Lifetime body_room(const UserName& user, std::size_t bytes);
  void count_failed_login(const std::string& address);
  [[nodiscard]] Lifetime stream_seat(const Principal& who);

  [[nodiscard]] kj::HttpHeaders headers_for(std::string_view content_type,
                                            const char* caching = "no-store") const;
  // A refusal that passes with time says when to ask again.
  kj::Promise<void> send_problem(const Error& error, kj::HttpService::Response& response,
                                 Duration retry_after = 1s) const;

  Service& service;
  kj::AsyncIoContext& io;
  kj::Timer& timer;
  kj::HttpHeaderId authorization;
  kj::HttpHeaderId idempotency_key;
  kj::HttpHeaderId accept_encoding;
  kj::HttpHeaderId cookie;
  kj::HttpHeaderId origin;
  kj::HttpHeaderId fetch_site;
  kj::Own<kj::HttpHeaderTable> headers;
  Throttle requests;
  Throttle logins;
  std::map<UserName, Lifetime> streams;
  std::size_t body_bytes = 0;  // Of all requests under way.
  std::map<UserName, std::size_t> body_bytes_of;
};

kj::Promise<void> write_bytes(kj::AsyncOutputStream& output, std::string bytes);
kj::Promise<void> send_json(kj::HttpService::Response& response, unsigned status, const char* title,
                            const kj::HttpHeaders& headers, const Value& json);

}  // namespace troupe
