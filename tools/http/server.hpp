#pragma once

#include <sys/types.h>

#include <memory>

#include "runtime/posix/files.hpp"
#include "tools/service/service.hpp"

namespace troupe {

struct Identities {
  std::function<Principal(uid_t)> of_user;  // On the Unix socket.
  std::string token;                        // Over TCP, it stands for `token_holder`.
  Principal token_holder;
};

// Serves the routes on listening sockets, from a thread of its own.
class HttpServer : public Pinned {
 public:
  HttpServer(Service& service, Identities identities, Fd unix_socket, Fd tcp_socket);
  // Gives the requests that are under way a moment to finish.
  ~HttpServer() override;

  [[nodiscard]] unsigned connections() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace troupe
