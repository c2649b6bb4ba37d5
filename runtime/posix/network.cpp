#include "runtime/posix/network.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Result<Resolved> resolve(const std::string& host, std::uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (error != 0) {
    return failure(Fault::Unreachable, text("cannot resolve {}: {}", in_quotes(host), gai_strerror(error)));
  }
  return Resolved(found, freeaddrinfo);
}

HostPort numeric(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {.host = host.data(), .port = static_cast<std::uint16_t>(parse_integer(port.data()).value_or(0))};
}

HostPort end_of(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return ask(socket, address, &size) == 0 ? numeric(address) : HostPort{};
}

// By address.
std::map<std::string, std::string> interfaces() {
  std::map<std::string, std::string> names;
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return names;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    const sockaddr* address = each->ifa_addr;
    if (address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
      names[numeric(address).host] = each->ifa_name;
    }
  }
  freeifaddrs(all);
  return names;
}

// Accepted sockets inherit this from their listener.
Fd prompt_socket(const addrinfo& kind) {
  Fd result(socket(kind.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  setsockopt(result.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return result;
}

// The system's error, or 0.
int await_connection(const Fd& socket, const AwaitWritable& await) {
  if (!await(socket.get())) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

bool HostPort::means_loopback() const { return host.empty() || host == "localhost" || is_loopback(host); }

std::string HostPort::describe() const {
  return host.find(':') == std::string::npos ? text("{}:{}", host, port) : text("[{}]:{}", host, port);
}

Result<HostPort> parse_address(const std::string& written, std::uint16_t default_port,
                               std::string_view option) {
  std::string host(trim(written));
  std::optional<std::int64_t> port = default_port;
  const std::size_t colon = host.rfind(':');
  const bool empty = host.empty();
  if (parse_integer(host)) {
    port = parse_integer(std::exchange(host, {}));
  } else if (colon != std::string::npos && !host.ends_with(']') && !is_ip_address(host)) {
    port = parse_integer(host.substr(colon + 1));
    host.resize(colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  const std::int64_t number = port.value_or(-1);
  if (empty || number < 0 || number > 65535 ||
      (!is_ip_address(host) && !std::ranges::all_of(host, in_name))) {
    return failure(Fault::Invalid, text("{}: {} is not an address and a port; write it as 192.0.2.1:{}",
                                        option, in_quotes(written), default_port));
  }
  return HostPort{.host = host, .port = static_cast<std::uint16_t>(number)};
}

Result<Fd> listen_tcp(const HostPort& address) {
  const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  const auto resolved = resolve(host.empty() ? "0.0.0.0" : host, address.port, AI_PASSIVE);
  if (!resolved) return failure(Fault::Invalid, resolved.error().message);
  const addrinfo& first = **resolved;
  Fd socket = prompt_socket(first);
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (!socket || bind(socket.get(), first.ai_addr, first.ai_addrlen) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    return system_failure("cannot listen on " + address.describe());
  }
  return socket;
}

Result<Fd> connect_tcp(const HostPort& address, Duration patience) {
  return connect_tcp(address, [patience](int socket) {
    pollfd writable{socket, POLLOUT, 0};
    return poll(&writable, 1, static_cast<int>(patience / 1ms)) == 1;
  });
}

Result<Fd> connect_tcp(const HostPort& address, const AwaitWritable& await) {
  const auto resolved = resolve(address.host.empty() ? "127.0.0.1" : address.host, address.port, 0);
  if (!resolved) return failure(resolved.error());
  int error = 0;
  for (const addrinfo* each = resolved->get(); each != nullptr; each = each->ai_next) {
    Fd socket = prompt_socket(*each);
    error = socket && connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) error = await_connection(socket, await);
    if (error == 0) return socket;
  }
  return failure(Fault::Unreachable, std::generic_category().message(error));
}

bool has_hung_up(int socket) {
  pollfd closed{socket, POLLRDHUP, 0};
  return poll(&closed, 1, 0) == 1;
}

HostPort local_end(int socket) { return end_of(socket, getsockname); }
HostPort remote_end(int socket) { return end_of(socket, getpeername); }

bool is_loopback(const std::string& number) {
  return is_ip_address(number) && (number.starts_with("127.") || number == "::1");
}

bool is_ip_address(const std::string& written) {
  in6_addr parsed{};
  return inet_pton(AF_INET, written.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, written.c_str(), &parsed) == 1;
}

std::string interface_with(const std::string& address) { return interfaces()[address]; }

Strings own_addresses() {
  Strings all;
  for (const auto& [address, name] : interfaces()) {
    if (is_ip_address(address)) all.push_back(address);
  }
  return all;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace troupe
