#include "runtime/images/tool.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runtime/ports/clock.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/sandbox/identity.hpp"

namespace troupe {

Path find_tool(const std::string& name) {
  const char* given = secure_getenv("PATH");
  for (const std::string& folder :
       split(given != nullptr ? given : "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", ':')) {
    if (Path path = Path(folder) / name; folder.starts_with('/') && access(path.c_str(), X_OK) == 0)
      return path;
  }
  throw Obstructed(
      Obstacle::RuntimeMissing,
      "images need " + name + ", which is not on the PATH of the node's agent; install it there");
}

ToolResult run_tool(ToolCall call) {
  constexpr std::size_t most = std::size_t{8} << 20U;
  const Path program = find_tool(call.argv.at(0));
  const std::vector<char*> argv = c_strings(call.argv);
  const std::vector<char*> env = c_strings(call.env);
  const std::array streams{open_file("/dev/null", O_RDONLY), memory_file("output", ""),
                           memory_file("errors", "")};
  // The tool has its write end until it exits.
  Pipe life = make_pipe();
  const pid_t pid = streams[1] && streams[2] && life.read ? fork() : -1;
  if (pid < 0)
    throw Failure(Fault::Storage, system_failure("cannot start " + call.argv.at(0)).value().message);
  if (pid == 0) {
    std::array<int, 5> fds{streams[0].get(), streams[1].get(), streams[2].get(),
                           call.passed < 0 ? streams[0].get() : call.passed, life.write.get()};
    for (int& fd : fds) fd = fcntl(fd, F_DUPFD, fds.size());
    for (std::size_t target = 0; target < fds.size(); ++target)
      dup2(fds.at(target), static_cast<int>(target));
    closefrom(fds.size());
    unblock_signals();
    if (setsid() < 0 || chdir("/") != 0 || (call.account && !become(*call.account))) _exit(126);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execve(program.c_str(), argv.data(), env.data());
    _exit(127);
  }
  life.write = {};
  int status = -1;
  {
    bool ended = false;
    const Lifetime reaper = on_drop([&] {
      if (!ended) kill(pid, SIGKILL);
      waitpid(pid, &status, 0);
    });
    for (pollfd gone{life.read.get(), POLLIN, 0}; poll(&gone, 1, 200) != 1;) call.tick();
    ended = true;
  }
  const auto content = [&](const Fd& file) {
    lseek(file.get(), 0, SEEK_SET);
    return read_all(file.get(), "its output", most).value_or("");
  };
  return {.succeeded = status == 0, .output = content(streams[1]), .errors = content(streams[2])};
}

}  // namespace troupe
