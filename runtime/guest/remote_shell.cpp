#include <fcntl.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/guest/guest.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/secret_stream.hpp"

namespace troupe {

namespace {

// A request is its length in so many digits, and a script. The answer is one byte: the exit status.
constexpr std::size_t digits = 8;
constexpr std::int64_t longest_script = 131072;
constexpr Duration handshake_time = 10s;

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  if (value == nullptr) {
    throw Failure(Fault::Invalid,
                  text("{} is not set; this works only in the first replica of an mpi task", name));
  }
  return value;
}

SecretStream secure(Fd socket, SecretStream::End end) {
  // The image's configuration is for another OpenSSL.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return {std::move(socket), end, variable("TROUPE_GANG_KEY"), handshake_time};
}

void answer(Fd socket) {
  SecretStream stream = secure(std::move(socket), SecretStream::End::Accepting);
  const std::int64_t length = parse_integer(stream.read(digits)).value_or(-1);
  if (length < 0 || length > longest_script) return;
  const std::string script = stream.read(static_cast<std::size_t>(length));
  const pid_t shell = fork();
  if (shell == 0) {
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  if (shell < 0 || waitpid(shell, &status, 0) != shell) return;
  stream.write(
      std::string(1, static_cast<char>(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status))));
}

// It starts at the same time as this replica, and may not listen yet.
Fd reach(const std::string& host) {
  constexpr std::string_view prefix = "troupe-replica-";
  const Strings peers = split(variable("TROUPE_PEERS"), ',');
  const std::int64_t index =
      host.starts_with(prefix) ? parse_integer(host.substr(prefix.size())).value_or(0) : 0;
  if (index < 1 || index >= std::ssize(peers)) {
    throw Failure(Fault::Invalid,
                  in_quotes(host) + " is no other replica of this task; $TROUPE_HOSTFILE lists them");
  }
  const HostPort address = must(parse_address(peers[static_cast<std::size_t>(index)], 0, "TROUPE_PEERS"));
  for (const Uptime limit = boot_time() + 60s;; std::this_thread::sleep_for(50ms)) {
    auto socket = connect_tcp(address, handshake_time);
    if (socket) return std::move(*socket);
    if (boot_time() > limit) {
      throw Failure(Fault::Unreachable,
                    text("cannot reach {} at {}: {}", host, address.describe(), socket.error().message));
    }
  }
}

}  // namespace

int serve_commands(const std::string& address) {
  constexpr int most_at_once = 256;
  const Fd listener = must(listen_tcp(must(parse_address(address, 0, "serve"))));
  fcntl(listener.get(), F_SETFL, 0);
  for (int busy = 0;;) {
    Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    while (waitpid(-1, nullptr, WNOHANG) > 0) --busy;
    const pid_t pid = socket && busy < most_at_once ? fork() : -1;
    if (pid == 0) _exit(guarded([&] { answer(std::move(socket)); }) ? 0 : 1);
    if (pid > 0) ++busy;
  }
}

int send_command(const Strings& words) {
  const auto host =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (std::distance(host, words.end()) < 2) throw Failure(Fault::Invalid, "usage: troupe-rsh HOST COMMAND…");
  const std::string script = join({std::next(host), words.end()}, " ");
  if (std::ssize(script) > longest_script)
    throw Failure(Fault::Invalid, "the command is over the limit of 128 KiB");
  SecretStream stream = secure(reach(*host), SecretStream::End::Connecting);
  stream.write(text("{:0{}}{}", script.size(), digits, script));
  stream.set_patience({});
  return static_cast<unsigned char>(stream.read(1).front());
}

}  // namespace troupe
