#include "tools/daemon/tcp_listener.hpp"

#include <arpa/inet.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/sockets.hpp"

namespace troupe {
namespace {

Result<TcpListener> listen_on(const std::string& address) {
  const Strings parts = split(address, ':');
  const std::string host = parts.front() == "localhost" ? "127.0.0.1" : parts.front();
  const std::int64_t port = parse_integer(parts.back()).value_or(-1);
  in_addr ip{};
  if (parts.size() != 2 || port < 0 || port > 65535 || inet_pton(AF_INET, host.c_str(), &ip) != 1) {
    return failure(Fault::Invalid,
                   text("--http: {} is not an address and a port; write 127.0.0.1:7420", in_quotes(address)));
  }
  if (!host.starts_with("127.")) {
    return failure(Fault::Invalid, text("--http: {} is not a loopback address, and this version has no TLS; "
                                        "use 127.0.0.1 and an SSH tunnel",
                                        host));
  }
  Fd socket = bind_tcp(ip, static_cast<std::uint16_t>(port), true);
  if (!socket || listen(socket.get(), SOMAXCONN) != 0) return system_failure("cannot listen on " + address);
  std::string url = text("http://{}:{}", host, port_of(socket));
  return TcpListener{.socket = std::move(socket), .url = std::move(url)};
}

}  // namespace

Result<TcpListener> listen_http(const std::optional<std::string>& address) {
  auto listener = listen_on(address.value_or("127.0.0.1:7420"));
  if (listener || address) return listener;
  return listen_on("127.0.0.1:0");
}

}  // namespace troupe
