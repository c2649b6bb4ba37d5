#pragma once

#include <optional>
#include <string>

#include "runtime/posix/files.hpp"

namespace troupe {

struct TcpListener {
  Fd socket;
  std::string url;
};

// Listens on a loopback ADDRESS:PORT. With none it tries 127.0.0.1:7420, and then any free port.
Result<TcpListener> listen_http(const std::optional<std::string>& address);

}  // namespace troupe
