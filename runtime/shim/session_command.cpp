#include "runtime/shim/session_command.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "runtime/posix/processes.hpp"
#include "runtime/sandbox/identity.hpp"

namespace troupe {
namespace {

struct Wiring {
  Splice::Ends outer;
  Splice::Ends inner;
};

Fd copy_of(const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); }

Result<Wiring> pipes() {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  if (!input.read || !output.read || !errors.read) return system_failure("cannot make a pipe");
  return Wiring{.outer = {std::move(input.write), std::move(output.read), std::move(errors.read)},
                .inner = {std::move(input.read), std::move(output.write), std::move(errors.write)}};
}

Result<Wiring> terminal(WindowSize size) {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  const Fd master(posix_openpt(flags));
  const Fd slave(master && unlockpt(master.get()) == 0 ? ioctl(master.get(), TIOCGPTPEER, flags) : -1);
  if (!slave) return system_failure("cannot open a terminal");
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(master.get(), TIOCSWINSZ, &window);
  termios modes{};
  tcgetattr(slave.get(), &modes);
  modes.c_iflag |= IUTF8;  // So that Backspace erases a whole character.
  tcsetattr(slave.get(), TCSANOW, &modes);
  return Wiring{.outer = {copy_of(master), copy_of(master)},
                .inner = {copy_of(slave), copy_of(slave), copy_of(slave)}};
}

[[noreturn]] void give_up(const std::string& what, int status) {
  write_all(STDERR_FILENO, "troupe: " + system_failure(what).value().message + "\n");
  _exit(status);
}

void execute_shell(const Strings& env) {
  const auto chosen = std::ranges::find_if(env, [](const auto& each) { return each.starts_with("SHELL="); });
  for (const std::string& shell : Strings{chosen == env.end() ? "" : chosen->substr(6), "bash", "/bin/sh"}) {
    Strings argv{shell};
    execvp(shell.c_str(), c_strings(argv).data());
  }
}

[[noreturn]] void child(Launch launch, SessionRequest request, const Splice::Ends& ends) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(ends.input.get(), STDIN_FILENO);
  dup2(ends.output.get(), STDOUT_FILENO);
  dup2(ends.error_output.get(), STDERR_FILENO);
  if (request.terminal) {
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    std::erase_if(launch.env, [](const std::string& each) { return each.starts_with("TERM="); });
    launch.env.push_back("TERM=" + request.terminal->type);
    // With no locale, a shell drops what is typed beyond ASCII.
    const auto is_locale = [](const std::string& each) {
      return each.starts_with("LANG=") || each.starts_with("LC_ALL=") || each.starts_with("LC_CTYPE=");
    };
    if (std::ranges::none_of(launch.env, is_locale)) launch.env.emplace_back("LC_CTYPE=C.UTF-8");
  }
  unblock_signals();
  if (chdir(launch.workdir.c_str()) != 0) give_up("working folder " + launch.workdir, 126);
  std::vector<char*> env = c_strings(launch.env);
  environ = env.data();  // So that the search uses the task's PATH.
  if (request.argv.empty()) {
    execute_shell(launch.env);
    give_up("the shell", 127);
  }
  execvp(request.argv.front().c_str(), c_strings(request.argv).data());
  give_up(request.argv.front(), errno == ENOENT ? 127 : 126);
}

}  // namespace

Result<SessionCommand> start_command(const Launch& launch, const SessionRequest& request) {
  auto wiring = request.terminal ? terminal(request.terminal->size) : pipes();
  if (!wiring) return failure(wiring.error());
  const pid_t pid = fork();
  if (pid < 0) return system_failure("cannot fork");
  if (pid == 0) child(launch, request, wiring->inner);
  return SessionCommand{.pid = pid, .ends = std::move(wiring->outer)};
}

}  // namespace troupe
