#include "runtime/posix/tcp_table.hpp"

#include <dirent.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "runtime/base/text.hpp"

namespace troupe {
namespace {

constexpr unsigned time_wait_state = 6;
constexpr unsigned listen_state = 10;
constexpr std::size_t most_descriptors = 16384;

// What the bytes lack stays zero, as when a kernel is older than these headers.
template <class T>
T load(std::string_view bytes) {
  T value{};
  bytes = bytes.substr(0, sizeof value);
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

std::string_view skip(std::string_view bytes, std::size_t length) {
  return bytes.substr(std::min((length + 3) / 4 * 4, bytes.size()));
}

TcpSocket socket_in(std::string_view message) {
  const auto head = load<inet_diag_msg>(message);
  TcpSocket socket{.cookie = (std::uint64_t{head.id.idiag_cookie[1]} << 32U) | head.id.idiag_cookie[0],
                   .inode = head.idiag_inode,
                   .port = {ntohs(head.id.idiag_sport)},
                   .listens = head.idiag_state == listen_state};
  for (message = skip(message, sizeof head); message.size() >= sizeof(nlattr);) {
    const auto attribute = load<nlattr>(message);
    if (attribute.nla_len < sizeof attribute) break;
    if (attribute.nla_type == INET_DIAG_INFO) {
      const auto info = load<tcp_info>(skip(message.substr(0, attribute.nla_len), sizeof attribute));
      socket.sent = {static_cast<std::int64_t>(info.tcpi_bytes_acked)};
      socket.received = {static_cast<std::int64_t>(info.tcpi_bytes_received)};
    }
    message = skip(message, attribute.nla_len);
  }
  return socket;
}

// Until nothing is left. Whether the end of a whole list was among it.
bool receive(const Fd& from, std::vector<TcpSocket>& sockets) {
  constexpr std::size_t most_sockets = 200'000;
  std::string buffer(32768, '\0');
  while (sockets.size() < most_sockets) {
    const ssize_t count = recv(from.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count < 0 && errno == ENOBUFS) continue;
    if (count <= 0) break;
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count));
         rest.size() >= sizeof(nlmsghdr);) {
      const auto head = load<nlmsghdr>(rest);
      const std::string_view body = skip(rest.substr(0, head.nlmsg_len), sizeof head);
      if (head.nlmsg_type < NLMSG_MIN_TYPE || body.empty())
        return head.nlmsg_type == NLMSG_DONE && load<int>(body) == 0;
      sockets.push_back(socket_in(body));
      rest = skip(rest, head.nlmsg_len);
    }
  }
  return false;
}

Fd diagnostics() { return Fd(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)); }

}  // namespace

// The older kind of request gives both families in one walk of the kernel's table, which is most of the cost.
std::optional<std::vector<TcpSocket>> open_tcp_sockets() {
  const struct {
    nlmsghdr head{.nlmsg_len = sizeof(nlmsghdr) + sizeof(inet_diag_req),
                  .nlmsg_type = TCPDIAG_GETSOCK,
                  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP};
    inet_diag_req body{.idiag_ext = 1U << (INET_DIAG_INFO - 1U), .idiag_states = ~(1U << time_wait_state)};
  } request;
  const Fd kernel = diagnostics();
  std::vector<TcpSocket> sockets;
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 || !receive(kernel, sockets))
    return std::nullopt;
  return sockets;
}

ClosedTcpSockets::ClosedTcpSockets() : socket_(diagnostics()) {
  const sockaddr_nl groups{
      .nl_family = AF_NETLINK,
      .nl_groups = (1U << (SKNLGRP_INET_TCP_DESTROY - 1U)) | (1U << (SKNLGRP_INET6_TCP_DESTROY - 1U))};
  const int room = 4 << 20;
  if (setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room) != 0) {
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  }
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&groups), sizeof groups) != 0) socket_ = {};
}

std::vector<TcpSocket> ClosedTcpSockets::take() {
  std::vector<TcpSocket> sockets;
  if (socket_) receive(socket_, sockets);
  return sockets;
}

std::optional<std::vector<std::uint64_t>> sockets_of(Pid process) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      opendir(("/proc/" + std::to_string(process.value) + "/fd").c_str()), closedir);
  if (!folder) return std::nullopt;
  std::vector<std::uint64_t> inodes;
  std::array<char, 32> target{};
  for (std::size_t seen = 0; seen < most_descriptors; ++seen) {
    const dirent* entry =
        readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): the stream is this thread's.
    if (entry == nullptr) break;
    if (entry->d_name[0] == '.') continue;
    const ssize_t length = readlinkat(dirfd(folder.get()), entry->d_name, target.data(), target.size());
    if (length < 0 && errno == EACCES) return std::nullopt;
    const std::string_view link(target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
    if (!link.starts_with("socket:[")) continue;
    inodes.push_back(static_cast<std::uint64_t>(parse_integer(link.substr(8, link.size() - 9)).value_or(0)));
  }
  return inodes;
}

}  // namespace troupe
