#include "runtime/posix/sockets.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace troupe {
namespace {

template <class Address>
sockaddr* generic(Address& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

Fd unix_socket(const std::string& name, int type, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  Fd result(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!result || attach(result.get(), generic(address), sizeof address) != 0) return {};
  return result;
}

// Goes through a descriptor of the folder, whose name under /proc is always short.
Fd unix_socket_at(const Path& path, int type, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Fd folder = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  if (!folder) return {};
  return unix_socket("/proc/self/fd/" + std::to_string(folder.get()) + "/" + path.filename().string(), type,
                     attach);
}

}  // namespace

Fd listen_unix(const Path& path, int type) {
  unlink(path.c_str());
  Fd result = unix_socket_at(path, type, bind);
  if (!result || chmod(path.c_str(), 0600) != 0 || listen(result.get(), SOMAXCONN) != 0) return {};
  return result;
}

Fd connect_unix(const Path& path, int type) { return unix_socket_at(path, type, connect); }

Fd claim_name(const std::string& name) { return unix_socket('\0' + name, SOCK_STREAM, bind); }

Fd bind_tcp(in_addr address, std::uint16_t port, bool reuse) {
  Fd result(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!result) return {};
  const int option = reuse ? 1 : 0;
  setsockopt(result.get(), SOL_SOCKET, SO_REUSEADDR, &option, sizeof option);
  sockaddr_in where{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = address};
  if (bind(result.get(), generic(where), sizeof where) != 0) return {};
  return result;
}

}  // namespace troupe
