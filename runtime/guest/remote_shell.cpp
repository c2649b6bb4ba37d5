#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/guest/gang_link.hpp"
#include "runtime/guest/guest.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/sandbox/identity.hpp"

namespace troupe {

namespace {

// The answer to a script is one byte: the exit status.
constexpr std::size_t digits = step_word.size();
constexpr std::int64_t longest_script = 131072;

void answer(Fd socket) {
  SecretStream stream = secure(std::move(socket), SecretStream::End::Accepting);
  const std::string opening = stream.read(digits);
  if (opening == step_word) serve_step(stream);
  const std::int64_t length = parse_integer(opening).value_or(-1);
  if (length < 0 || length > longest_script) return;
  const std::string script = stream.read(static_cast<std::size_t>(length));
  unblock_signals();
  const pid_t shell = fork();
  if (shell == 0) {
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  if (shell < 0 || waitpid(shell, &status, 0) != shell) return;
  stream.write(std::string(1, static_cast<char>(shell_status(status))));
}

std::size_t replica_named(const std::string& host) {
  constexpr std::string_view prefix = "troupe-replica-";
  const std::int64_t index =
      host.starts_with(prefix) ? parse_integer(host.substr(prefix.size())).value_or(0) : 0;
  if (index >= 1 && std::cmp_less(index, replica_count())) return static_cast<std::size_t>(index);
  throw Failure(Fault::Invalid,
                in_quotes(host) + " is no other replica of this task; $TROUPE_HOSTFILE lists them");
}

}  // namespace

int serve_commands(const std::string& address) {
  constexpr int most_at_once = 4096;
  const Fd listener = must(listen_tcp(must(parse_address(address, 0, "serve"))));
  const sigset_t stop = block_signals({SIGTERM});
  const Fd stopping(signalfd(-1, &stop, SFD_CLOEXEC));
  for (int busy = 0;;) {
    std::array<pollfd, 2> fds{{{listener.get(), POLLIN, 0}, {stopping.get(), POLLIN, 0}}};
    poll(fds.data(), fds.size(), -1);
    if (fds[1].revents != 0) break;
    Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    while (waitpid(-1, nullptr, WNOHANG) > 0) --busy;
    const pid_t pid = socket && busy < most_at_once ? fork() : -1;
    if (pid == 0) _exit(guarded([&] { answer(std::move(socket)); }) ? 0 : 1);
    if (pid > 0) ++busy;
  }
  // What it has started has the grace time too, which a container's end would cut short.
  while (wait(nullptr) > 0) {
  }
  return 128 + SIGTERM;
}

int send_command(const Strings& words) {
  const auto host =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (std::distance(host, words.end()) < 2) throw Failure(Fault::Invalid, "usage: troupe-rsh HOST COMMAND…");
  const std::string script = join({std::next(host), words.end()}, " ");
  if (std::ssize(script) > longest_script)
    throw Failure(Fault::Invalid, "the command is over the limit of 128 KiB");
  SecretStream stream = secure(reach(replica_named(*host)), SecretStream::End::Connecting);
  stream.write(text("{:0{}}{}", script.size(), digits, script));
  stream.set_patience({});
  return static_cast<unsigned char>(stream.read(1).front());
}

}  // namespace troupe
