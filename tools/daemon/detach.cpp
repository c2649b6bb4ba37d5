#include "tools/daemon/detach.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace troupe {
namespace {

constexpr int report_fd = 3;
constexpr char succeeded = '+';  // Else the first byte is the Fault, and the message follows.

[[noreturn]] void become_daemon(const LocalOptions& options, int report) {
  setsid();
  // Whoever waits for the parent's output must not wait for this process too.
  dup2(report, report_fd);
  fcntl(report_fd, F_SETFD, FD_CLOEXEC);
  closefrom(report_fd + 1);
  const int nothing = open_file("/dev/null", O_RDWR).release();
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, fd);
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);

  Fd parent(report_fd);
  const auto result = run_local_mode(options, [&](const std::string& greeting) {
    write_all(std::exchange(parent, {}).get(), succeeded + greeting);
  });
  if (!result) write_all(parent.get(), static_cast<char>(result.error().fault) + result.error().message);
  _exit(result ? 0 : 1);
}

}  // namespace

Result<std::string> start_detached(const LocalOptions& options) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("cannot make a pipe");
  const Fd from_child(ends[0]);
  const pid_t child = fork();
  if (child == 0) become_daemon(options, ends[1]);
  close(ends[1]);
  if (child < 0) return system_failure("cannot fork");
  const std::string report = read_all(from_child.get(), "a pipe").value_or("");
  if (report.empty()) {
    return failure(Fault::Internal, "local mode ended while it started; see " + options.home.log().string());
  }
  if (report.front() != succeeded) return failure(static_cast<Fault>(report.front()), report.substr(1));
  return report.substr(1);
}

}  // namespace troupe
