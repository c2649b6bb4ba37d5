#include "tools/daemon/listeners.hpp"

namespace troupe {

std::string outward_address() {
  for (const auto& address : own_addresses()) {
    if (!is_loopback(address) && address.find(':') == std::string::npos) return address;
  }
  return "127.0.0.1";
}

TcpListener listen_at(const HostPort& address) {
  Fd socket = must(listen_tcp(address));
  HostPort bound = local_end(socket.get());
  const bool loopback = is_loopback(bound.host);
  if (bound.host == "0.0.0.0" || bound.host == "::") bound.host = outward_address();
  return {.socket = std::move(socket), .loopback = loopback, .address = bound};
}

TcpListener listen_for_http(const std::optional<std::string>& address, bool may_move) {
  if (address) {
    HostPort given = must(parse_address(*address, 7420, "--http"));
    if (parse_integer(*address)) given.host = "127.0.0.1";
    return listen_at(given);
  }
  auto usual = guarded([] { return listen_at({.host = "127.0.0.1", .port = 7420}); });
  return usual || !may_move ? must(std::move(usual)) : listen_at({.host = "127.0.0.1"});
}

}  // namespace troupe
