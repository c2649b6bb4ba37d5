#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <string>

#include "runtime/posix/files.hpp"

// Each returns an empty Fd and sets errno on failure.
namespace troupe {

// The path may be longer than a socket address holds. Listening replaces a stale socket file.
Fd listen_unix(const Path& path, int type);
Fd connect_unix(const Path& path, int type);

// Holds a name for as long as the descriptor is open in any process, machine-wide.
Fd claim_name(const std::string& name);

Fd bind_tcp(in_addr address, std::uint16_t port, bool reuse);

}  // namespace troupe
