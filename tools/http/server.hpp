#pragma once

#include <memory>

#include "runtime/posix/files.hpp"
#include "tools/service/service.hpp"

namespace troupe {

struct HttpSockets {
  Fd local;  // A Unix socket, on which the peer's uid is the identity.
  Fd tcp;    // On which every request needs a token.
  std::optional<Credential> tls;
};

// Serves the routes on listening sockets, from a thread of its own.
class HttpServer : public Pinned {
 public:
  HttpServer(Service& service, HttpSockets sockets);
  // Gives the requests that are under way a moment to finish.
  ~HttpServer() override;

  // Also serves this connection, which is known to be that user's. Any thread may call it.
  void adopt(Fd connection, UserName user);
  [[nodiscard]] unsigned connections() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace troupe
