#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "runtime/codec/codec.hpp"
#include "runtime/guest/gang_link.hpp"
#include "runtime/guest/guest.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/sandbox/container.hpp"
#include "runtime/sandbox/identity.hpp"

namespace troupe {

namespace {

[[noreturn]] void become_program() {
  setpgid(0, 0);
  fcntl(ChannelFd, F_SETFD, FD_CLOEXEC);
  close(LifelineFd);
  write_all(ChannelFd, "!");
  const auto refusal = guarded([] {
    Launch launch = must(decode<Launch>(must(read_all(ChannelFd, "the launch"))));
    std::error_code reported_below;
    std::filesystem::create_directories(launch.workdir, reported_below);
    for (const auto& [path, content] : launch.files) {
      std::filesystem::create_directories(Path(path).parent_path(), reported_below);
      must(write_file(path, content));
      std::filesystem::permissions(path, std::filesystem::perms{0755}, reported_below);
    }
    return execute(std::move(launch));
  });
  write_all(ChannelFd, (refusal ? *refusal : refusal.error()).message);
  _exit(127);
}

}  // namespace

int run_init() {
  // What the program leaves behind gets a moment to flush, as `tee` must.
  constexpr Duration leftover_delay = 100ms;
  const sigset_t children = block_signals({SIGCHLD});
  const Fd signals(signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK));
  const pid_t program = signals ? fork() : -1;
  if (program < 0) throw Failure(system_failure("cannot fork").value());
  if (program == 0) become_program();
  close(ChannelFd);

  std::optional<int> result;
  for (Uptime limit = Uptime::max(); boot_time() < limit;) {
    std::array<pollfd, 2> fds{{{signals.get(), POLLIN, 0}, {LifelineFd, POLLIN, 0}}};
    poll(fds.data(), fds.size(), result ? 10 : -1);
    if (fds[1].revents != 0) break;
    std::ignore = read_all(signals.get(), "signals", sizeof(signalfd_siginfo));
    int status = 0;
    pid_t ended = waitpid(-1, &status, WNOHANG);
    for (; ended > 0; ended = waitpid(-1, &status, WNOHANG)) {
      if (ended != program) continue;
      result = shell_status(status);
      limit = boot_time() + leftover_delay;
    }
    if (ended < 0) break;
  }
  return result.value_or(128 + SIGKILL);
}

}  // namespace troupe
