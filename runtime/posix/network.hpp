#pragma once

#include <functional>
#include <string>

#include "runtime/base/result.hpp"
#include "runtime/base/text.hpp"
#include "runtime/base/time.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

struct HostPort {
  std::string host;  // Empty for every interface.
  std::uint16_t port = 0;

  [[nodiscard]] std::string describe() const;
  // As an address to connect to, where no host means this machine.
  [[nodiscard]] bool means_loopback() const;
};

// HOST, HOST:PORT, [IPV6]:PORT, :PORT or PORT. `option` is named in the refusal.
Result<HostPort> parse_address(const std::string& written, std::uint16_t default_port,
                               std::string_view option);

Result<Fd> listen_tcp(const HostPort& address);
// The socket does not block. Resolving the name may take longer than `patience`.
Result<Fd> connect_tcp(const HostPort& address, Duration patience);
// For a thread with other work. False means that it has waited long enough.
using AwaitWritable = std::function<bool(int socket)>;
Result<Fd> connect_tcp(const HostPort& address, const AwaitWritable& await);

// With the host as a number.
bool has_hung_up(int socket);

HostPort local_end(int socket);
HostPort remote_end(int socket);
bool is_loopback(const std::string& number);
bool is_ip_address(const std::string& written);

// Empty if no interface of this machine has the address.
std::string interface_with(const std::string& address);
Strings own_addresses();
std::string host_name();

}  // namespace troupe
