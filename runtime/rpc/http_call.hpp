#pragma once

#include "runtime/posix/network.hpp"

namespace troupe {

// One request to a server that is not Troupe. No proxy is used, and no redirect followed.
struct HttpCall {
  HostPort server;
  bool secure = false;  // With a certificate that the system trusts.
  std::string path;
  std::optional<std::string> json;  // To post.
  Duration timeout = 10s;
  std::size_t most = 0;  // Of the reply's body. With none it is not read, and a longer one is a failure.
};

struct HttpOutcome {
  unsigned status = 0;
  std::string body;
};

// It blocks, on a thread that has no event loop. A failure never quotes the path, which may be a secret.
Result<HttpOutcome> make_call(const HttpCall& call);

}  // namespace troupe
