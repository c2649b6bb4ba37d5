#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "runtime/base/format.hpp"
#include "runtime/guest/gang_link.hpp"
#include "runtime/guest/guest.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {

namespace {

std::string file_named_by(const char* name) { return slurm_file_name(variable(name), variable); }

// Copies what the script writes to a file, and to the log.
class Tee {
 public:
  explicit Tee(const std::string& path) {
    if (path.empty()) return;
    file_ = open_output(path, !variable("TROUPE_BATCH_APPEND").empty());
    pipe_ = make_pipe();
  }

  [[nodiscard]] int source() const { return pipe_.read.get(); }
  [[nodiscard]] int sink(int otherwise) const { return file_ ? pipe_.write.get() : otherwise; }
  void close_sink() { pipe_.write = {}; }

  void copy() {
    std::array<char, 65536> buffer{};
    const ssize_t count = read(source(), buffer.data(), buffer.size());
    if (count <= 0) pipe_.read = {};
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    write_all(STDOUT_FILENO, bytes);
    if (write_all(file_.get(), bytes) != bytes.size() && !std::exchange(complained_, true)) {
      write_all(STDOUT_FILENO,
                text("[troupe: {}]\n", system_failure("cannot write the output file").value().message));
    }
  }

 private:
  Fd file_;
  Pipe pipe_;
  bool complained_ = false;
};

// The signal ahead of the time limit.
class Alarm {
 public:
  Alarm() : parts_(split(variable("TROUPE_BATCH_SIGNAL"), ' ')) {
    if (parts_.size() == 3)
      due_ = boot_time() + std::chrono::milliseconds(parse_integer(parts_[1]).value_or(0));
  }

  void check(pid_t script) {
    if (boot_time() < due_) return;
    due_ = Uptime::max();
    const auto signal = static_cast<int>(parse_integer(parts_[0]).value_or(0));
    if (parts_[2] == "shell") {
      kill(script, signal);
      return;
    }
    for (const Process& process : descendants(getpid())) {
      if (read_file(text("/proc/{}/comm", process.pid)) == "srun\n") signal_process(process, signal);
    }
  }

  [[nodiscard]] int timeout() const {
    return due_ == Uptime::max() ? -1
                                 : static_cast<int>(std::clamp<Duration>(due_ - boot_time(), 1ms, 1h) / 1ms);
  }

 private:
  Strings parts_;
  Uptime due_ = Uptime::max();
};

[[noreturn]] void become_script(Strings argv, int output, int errors) {
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  unblock_signals();
  const std::string input = file_named_by("TROUPE_BATCH_INPUT");
  if (!input.empty() && dup2(open_file(input, O_RDONLY).get(), STDIN_FILENO) < 0) {
    write_all(STDERR_FILENO, text("troupe: cannot read the input file {}\n", input));
    _exit(1);
  }
  if (read_file(argv.front(), 2).value_or("#!") != "#!" && argv.front().ends_with("/slurm_script")) {
    argv.insert(argv.begin(), access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh");
  }
  execvp(argv.front().c_str(), c_strings(argv).data());
  write_all(
      STDERR_FILENO,
      system_failure("troupe: cannot run the script, or the program on its #! line").value().message + "\n");
  _exit(127);
}

// NOLINTBEGIN(concurrency-mt-unsafe): the process has one thread.
void describe_batch() {
  const std::string folder = std::filesystem::current_path();
  setenv("SLURM_SUBMIT_DIR", variable("PWD").c_str(), 0);
  setenv("TROUPE_BATCH_FOLDER", folder.c_str(), 1);
  setenv("TROUPE_BATCH_PARENT", std::to_string(getppid()).c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

int run_batch(const std::string& address, const Strings& argv) {
  // What the script leaves behind gets a moment to flush, as `tee` must.
  constexpr Duration leftover_delay = 100ms;
  describe_batch();
  const pid_t server = fork();
  if (server == 0) return serve_commands(address);

  const std::string output_name = file_named_by("TROUPE_BATCH_OUTPUT");
  const std::string error_name = file_named_by("TROUPE_BATCH_ERROR");
  std::array tees{Tee(output_name), Tee(error_name == output_name ? "" : error_name)};
  const sigset_t blocked = block_signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
  const Fd signals(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  const pid_t script = server < 0 ? -1 : fork();
  if (script < 0) throw Failure(system_failure("cannot fork").value());
  if (script == 0)
    become_script(argv, tees[0].sink(STDOUT_FILENO), tees[1].sink(tees[0].sink(STDERR_FILENO)));
  for (Tee& tee : tees) tee.close_sink();

  Alarm alarm;
  int status = 0;
  Uptime limit = Uptime::max();
  while (limit == Uptime::max() ||
         (boot_time() < limit && (tees[0].source() >= 0 || tees[1].source() >= 0))) {
    std::array<pollfd, 3> fds{
        {{tees[0].source(), POLLIN, 0}, {tees[1].source(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
    poll(fds.data(), fds.size(), limit == Uptime::max() ? alarm.timeout() : 10);
    if (fds[0].revents != 0) tees[0].copy();
    if (fds[1].revents != 0) tees[1].copy();
    std::ignore = read_all(signals.get(), "signals", sizeof(signalfd_siginfo));
    if (limit != Uptime::max()) continue;
    alarm.check(script);
    if (waitpid(script, &status, WNOHANG) == script) limit = boot_time() + leftover_delay;
  }
  kill(server, SIGKILL);
  return shell_status(status);
}

}  // namespace troupe
