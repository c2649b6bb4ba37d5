#include "runtime/shim/usher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/posix/listening.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/shim/program.hpp"
#include "runtime/shim/session_command.hpp"

namespace troupe {
namespace {

// What a command leaves behind gets a moment to flush, and cannot keep the session open.
constexpr Duration leftover_delay = 200ms;
constexpr int leftover_steps = 256;
constexpr Duration hang_up_grace = 2s;
constexpr unsigned last_seconds = 2;

Duration left_until(Uptime time) { return std::max(time - boot_time(), Duration{}); }

// It throws Failure.
class Usher {
 public:
  Usher(const Launch& launch, const SessionRequest& request, const Fd& frames)
      : launch_(launch), request_(request), frames_(frames) {
    const sigset_t signals = block_signals({SIGCHLD, SIGTERM});
    signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!signals_) throw Failure(system_failure("cannot watch processes").value());
  }

  void run_command() {
    SessionCommand command = must(start_command(launch_, request_));
    command_ = command.pid;
    Splice splice(frames_, signals_, std::move(command.ends), launch_.masked);
    carry_while(splice, [&] { return !status_; });
    if (!status_) {
      // Pipes stay open, or a word from the command's cleanup would kill it.
      if (request_.terminal) splice.close_ends();
      abandon_command();
      return;
    }
    const int status = *status_;
    drain(splice);
    if (replica_ends_ && status > 128) {
      splice.send({.kind = FrameKind::ErrorOutput,
                   .payload = text("troupe: replica {} of task {} is ending{}\n", launch_.key.replica,
                                   launch_.key.task, request_.terminal ? "\r" : "")});
    }
    splice.send(exit_frame(status));
    finish(splice);
  }

  void connect() {
    const Fd socket = dial();
    Splice splice(frames_, signals_, {.input = Fd(dup(socket.get())), .output = Fd(dup(socket.get()))});
    carry_while(splice, [&] { return splice.output_open(); });
    if (splice.output_broke()) {
      splice.send({.kind = FrameKind::Failure, .payload = "the program reset the connection"});
    } else {
      splice.send({.kind = FrameKind::End});
      carry_while(splice, [&] { return splice.input_open() && !replica_ends_; });
      splice.send(exit_frame(0));
    }
    finish(splice);
  }

  // Only the replica's own: the node's network is shared with other tasks.
  [[nodiscard]] std::vector<HostPort> listeners() const {
    std::vector<HostPort> all = listening_below(getppid());
    std::set<std::uint16_t> ports;
    for (const HostPort& each : all) ports.insert(each.port);
    std::erase_if(all, [&](const HostPort& each) { return each.port != request_.port.value; });
    if (!all.empty()) return all;
    Strings others;
    for (const std::uint16_t port : ports) others.push_back(std::to_string(port));
    throw Failure(Fault::NotFound, text("nothing in replica {} of task {} listens on port {}; {}",
                                        launch_.key.replica, launch_.key.task, request_.port,
                                        others.empty() ? "start the server there, or wait until it is up"
                                                       : "it listens on " + abridged(others, 8)));
  }

 private:
  [[nodiscard]] Fd dial() const {
    std::string reason;
    for (const HostPort& address : listeners()) {
      auto socket = connect_tcp(address, 20s);
      if (socket) return std::move(*socket);
      reason = socket.error().message;
    }
    throw Failure(Fault::Unreachable, text("cannot connect to port {} in replica {} of task {}: {}",
                                           request_.port, launch_.key.replica, launch_.key.task, reason));
  }

  template <class Condition>
  void carry_while(Splice& splice, const Condition& wanted) {
    while (wanted() && !splice.client_gone()) {
      splice.step();
      take_signals();
    }
  }

  void finish(Splice& splice) {
    splice.close_ends();
    carry_while(splice, [&] { return splice.sending(); });
  }

  void take_signals() {
    signalfd_siginfo info{};
    while (read(signals_.get(), &info, sizeof info) > 0) {
      if (info.ssi_signo != SIGTERM) continue;
      replica_ends_ = true;
      // An interactive shell ignores the SIGTERM that it has got as well.
      if (request_.terminal && !status_) signal_command(SIGHUP);
    }
    if (int status = 0; command_ != 0 && !status_ && waitpid(command_, &status, WNOHANG) > 0) {
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    // A client that does not read must not hold the replica's resources for all of its grace time.
    if (replica_ends_ && (command_ == 0 || status_) && !std::exchange(doomed_, true)) alarm(last_seconds);
  }

  // It may not have made its group yet.
  void signal_command(int signal) const {
    if (killpg(command_, signal) != 0) kill(command_, signal);
  }

  void drain(Splice& splice) {
    const Uptime limit = boot_time() + leftover_delay;
    for (int late = 0; late < leftover_steps && splice.output_open() && !splice.client_gone();) {
      const Duration left = left_until(limit);
      if (splice.sending()) {
        splice.step();
      } else if (left >= 1ms) {
        splice.step(left);
      } else {
        late += splice.step(Duration{}) ? 1 : leftover_steps;
      }
      take_signals();
    }
  }

  void abandon_command() {
    for (const int signal : {SIGHUP, SIGCONT}) signal_command(signal);
    const Uptime limit = boot_time() + hang_up_grace;
    while (!status_ && boot_time() < limit) {
      pollfd signalled{signals_.get(), POLLIN, 0};
      poll(&signalled, 1, static_cast<int>(left_until(limit) / 1ms) + 1);
      take_signals();
    }
    if (!status_) signal_command(SIGKILL);
  }

  const Launch& launch_;
  const SessionRequest& request_;
  const Fd& frames_;
  Fd signals_;
  pid_t command_ = 0;
  std::optional<int> status_;
  bool replica_ends_ = false;
  bool doomed_ = false;
};

[[noreturn]] void child(const Launch& launch, pid_t anchor, const SessionRequest& request, int socket) {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "troupe-session");
  const Fd frames(keep_only(socket));
  const auto served = guarded([&] {
    // Ports are the node's, and are found through its /proc.
    must(become_user(launch, request.kind == SessionRequest::Kind::Command ? anchor : 0));
    Usher usher(launch, request, frames);
    switch (request.kind) {
      case SessionRequest::Kind::Command: usher.run_command(); break;
      case SessionRequest::Kind::Connect: usher.connect(); break;
      case SessionRequest::Kind::FindListener:
        std::ignore = usher.listeners();
        send_frame(frames, FrameKind::Exit, exit_frame(0).payload);
    }
  });
  if (!served) send_frame(frames, FrameKind::Failure, served.error().message);
  _exit(0);
}

}  // namespace

Result<pid_t> fork_usher(const Launch& launch, pid_t anchor, const SessionRequest& request,
                         const Fd& frames) {
  const pid_t pid = fork();
  if (pid < 0) return system_failure("cannot fork");
  if (pid == 0) child(launch, anchor, request, frames.get());
  return pid;
}

}  // namespace troupe
