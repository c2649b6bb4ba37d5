#pragma once

#include "runtime/posix/network.hpp"

namespace troupe {

struct TcpListener {
  Fd socket;
  bool loopback = false;
  HostPort address;  // At which others reach it.
};

// Throws Failure.
TcpListener listen_at(const HostPort& address);

// With no address it takes 127.0.0.1:7420, or, if it `may_move` and that is busy, any free port.
TcpListener listen_for_http(const std::optional<std::string>& address, bool may_move);

// One that other machines can reach, if this machine has any.
std::string outward_address();

}  // namespace troupe
