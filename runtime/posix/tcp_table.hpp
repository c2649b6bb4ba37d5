#pragma once

#include <vector>

#include "runtime/model/ids.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// One TCP socket of this network namespace.
struct TcpSocket {
  std::uint64_t cookie = 0;  // It names the socket for all of its life.
  std::uint64_t inode = 0;   // 0 while no process has it.
  Port port;
  bool listens = false;
  Bytes sent;  // And acknowledged.
  Bytes received;
};

// Empty if the kernel does not tell.
std::optional<std::vector<TcpSocket>> open_tcp_sockets();

// Hears the last counts of every socket that is closed while it exists.
class ClosedTcpSockets {
 public:
  ClosedTcpSockets();
  std::vector<TcpSocket> take();

 private:
  Fd socket_;
};

// The inodes of its sockets of any kind. Empty if they may not be seen.
std::optional<std::vector<std::uint64_t>> sockets_of(Pid process);

}  // namespace troupe
