#include "runtime/shim/shim.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/model/exit_text.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/sandbox/cgroups.hpp"
#include "runtime/shim/usher.hpp"

namespace troupe {
namespace {

constexpr std::size_t longest_message = 2048;

constexpr Duration memory_interval = 500ms;
// What a program leaves behind gets a moment to flush, as `tee` must, and then a short grace.
constexpr Duration leftover_delay = 100ms;
constexpr Duration leftover_grace = 2s;
// Time for the controller to stop the task, which then does not count as failed.
constexpr Duration vital_delay = 10s;

Fd capture_signals() {
  const sigset_t signals = block_signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ});
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace

Shim::Shim(Launch launch, RunFolder folder, const Path& log_root, Fd control)
    : launch_(std::move(launch)),
      folder_(std::move(folder)),
      log_(log_root, launch_.key, launch_.log_limit),
      control_(std::move(control)),
      signals_(capture_signals()),
      masker_(launch_.masked) {}

void Shim::run() {
  if (const auto started = start(); !started) {
    program_.gate = {};
    if (program_.pid != 0) waitpid(program_.pid, nullptr, 0);
    if (started.error().fault == Fault::Conflict) return;
    finish(failed_start(started.error(), wall_time()));
    return;
  }
  while (!all_gone_) {
    wait_for_events();
    follow_lease();
    watch_memory();
    enforce_deadlines();
  }
  if (program_.outcome) learn_start();
  // Bounded, in case the pipe was handed to a process outside the tree.
  for (int reads = 0; reads < 1024 && copy_output(); ++reads) {
  }
  log(masker_.pass("", true));
  log_.finish(wall_time());
  finish(final_exit());
}

Exit Shim::final_exit() const {
  Exit exit = exit_.value_or(Exit{});
  if (program_.gate && told_to_stop_) return {.kind = ExitKind::NeverStarted, .time = exit.time};
  const auto memory = read_memory(launch_.confinement);
  const Bytes limit = launch_.confinement.memory_limit;
  // A parent may exit 0 although a child was killed.
  const bool killed = memory ? memory->kills > 0 && (limit || exit.code() != 0)
                             : exit.code() == 128 + SIGKILL && memory_kills() > memory_kills_;
  if (killed && !exit.stopped) {
    exit.out_of_memory = true;
    exit.memory_limit = limit;
    exit.memory_peak = memory.value_or(MemoryRecord{}).peak;
  } else if (const auto& obstruction = unhealthy_ ? checker_.given_up() : outcome_.refusal) {
    if (!unhealthy_) exit = {.kind = ExitKind::StartFailed, .time = exit.time};
    exit.stopped = false;
    exit.obstacle = obstruction->obstacle;
    exit.message = Masker(launch_.masked).pass(obstruction->message, true);
    return exit;
  }
  if (exit.code() != 0 || exit.out_of_memory) exit.message = tail_;
  return exit;
}

Result<> Shim::start() {
  memory_kills_ = memory_kills();
  if (!signals_ || !freezer_.timer() || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    return system_failure("cannot watch processes");
  }
  auto program = make_groups(launch_.confinement).and_then([&] { return fork_program(launch_); });
  if (!program) return failure(program.error());
  program_ = std::move(*program);
  started_ = {.pid = {program_.pid}, .time = wall_time()};
  auto marked = folder_.write_marker({.boot_id = boot_id(),
                                      .shim = {getpid()},
                                      .started = started_,
                                      .gpus = launch_.gpus,
                                      .leased = launch_.leased});
  if (marked) follow_lease();
  return marked;
}

void Shim::follow_lease() {
  if (program_.gate) {
    if (told_to_stop_ || exit_ || (launch_.leased && freezer_.lapsed())) return;
    write_all(std::exchange(program_.gate, {}).get(), "!");
  }
  if (!launch_.leased || !freezer_.enforce(status_)) return;
  // A frozen program cannot use its grace time.
  if (status_.frozen && kill_at_) kill_at_ = Steady::now();
  for (const Fd& agent : agents_) notify(agent);
}

void Shim::stop() {
  reap();
  told_to_stop_ = true;
  // A program that has ended by itself is not stopped, and what it left is already being swept.
  if (!exit_) terminate(launch_.grace);
}

void Shim::wait_for_events() {
  std::vector<pollfd> fds;
  for (const Fd* fd : {&program_.outcome, &program_.output, &signals_, &control_}) {
    fds.push_back({fd->get(), POLLIN, 0});
  }
  fds.push_back({checker_.reports().get(), POLLIN, 0});
  if (!program_.gate) fds.push_back({freezer_.timer().get(), POLLIN, 0});
  for (const Fd& agent : agents_) fds.push_back({agent.get(), POLLIN, 0});
  int timeout = -1;
  const auto& ending_at = kill_at_ ? kill_at_ : sweep_at_;
  if (const auto due = ending_at ? ending_at : memory_due_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*due - Steady::now());
    timeout = static_cast<int>(std::clamp<std::chrono::milliseconds>(left, 0ms, 1h).count());
  }
  if (poll(fds.data(), fds.size(), timeout) <= 0) return;
  if (fds[0].revents != 0) learn_start();
  if (fds[1].revents != 0) copy_output();
  if (fds[2].revents != 0) take_signals();
  if (fds[3].revents != 0) accept_agent();
  if (fds[4].revents != 0) follow_health();
  std::erase_if(agents_, [&](const Fd& agent) { return !serve(agent); });
}

void Shim::learn_start() {
  outcome_ = read_outcome(launch_, program_);
  program_.outcome = {};
  if (outcome_.refusal || program_.gate) return;
  status_.started = {.pid = {outcome_.program}, .time = started_.time};
  for (const Fd& agent : agents_) notify(agent);
  if (launch_.confinement.memory_limit) memory_due_ = Steady::now() + memory_interval;
  if (!launch_.health_check || exit_ || kill_at_) return;
  if (const auto checking = checker_.start(launch_, *launch_.health_check, outcome_.anchor); !checking) {
    log(text("[troupe: {}]\n", checking.error().message));
  }
}

void Shim::follow_health() {
  checker_.read_reports();
  if (checker_.given_up() && !exit_ && !kill_at_) {
    unhealthy_ = true;
    terminate(launch_.grace);
  }
  if (std::exchange(status_.healthy, checker_.healthy()) == checker_.healthy()) return;
  for (const Fd& agent : agents_) notify(agent);
}

// Version 1 kills one process, and may leave the others waiting for it.
void Shim::watch_memory() {
  if (!memory_due_ || Steady::now() < *memory_due_) return;
  memory_due_ = Steady::now() + memory_interval;
  if (read_memory(launch_.confinement).value_or(MemoryRecord{}).kills > 0)
    terminate(std::min(launch_.grace, leftover_grace));
}

bool Shim::copy_output() {
  static std::array<char, 65536> buffer;
  const ssize_t count = read(program_.output.get(), buffer.data(), buffer.size());
  if (count == 0) program_.output = {};
  if (count <= 0) return false;
  log(masker_.pass({buffer.data(), static_cast<std::size_t>(count)}));
  return true;
}

void Shim::log(std::string_view bytes) {
  if (bytes.empty()) return;
  log_.append(bytes, wall_time());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), longest_message));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), longest_message));
}

void Shim::take_signals() {
  signalfd_siginfo info{};
  while (read(signals_.get(), &info, sizeof info) > 0) {
    if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT) terminate(launch_.grace);
  }
  reap();
}

void Shim::reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (const auto usher = ushers_.extract(pid); usher && usher.mapped() && !sweep_at_) {
      sweep_at_ = Steady::now() + vital_delay;
    }
    if (pid != program_.pid || exit_) continue;
    const bool signaled = WIFSIGNALED(status);
    exit_ = {.kind = signaled ? ExitKind::Signaled : ExitKind::Exited,
             .number = signaled ? WTERMSIG(status) : WEXITSTATUS(status),
             .time = wall_time(),
             .stopped = told_to_stop_,
             .after_thaw = freezer_.just_thawed()};
    sweep_at_ = Steady::now() + leftover_delay;
    checker_.stop();
  }
  all_gone_ = pid < 0 && errno == ECHILD;
}

void Shim::accept_agent() {
  for (Fd agent; (agent = Fd(accept4(control_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));) {
    if (status_.started || status_.exit) notify(agent);
    agents_.push_back(std::move(agent));
  }
}

bool Shim::serve(const Fd& agent) {
  static std::array<char, 4 * longest_session_command> packet;
  Fd frames;
  const ssize_t size = receive_with(agent, packet, frames);
  // One who closed with a notice unread is reported once, ahead of its request.
  if (size <= 0) return size < 0 && (errno == EAGAIN || errno == ECONNRESET);
  const auto request = decode<ShimRequest>({packet.data(), static_cast<std::size_t>(size)});
  if (request && request->command == ShimCommand::Stop) stop();
  if (request && request->command == ShimCommand::Lease) freezer_.renew(request->until);
  if (request && request->command == ShimCommand::Spawn && frames) {
    if (const auto spawned = spawn(request->session, frames); !spawned) {
      fcntl(frames.get(), F_SETFL, O_NONBLOCK);
      send_frame(frames, FrameKind::Failure,
                 text("cannot enter replica {} of task {}: {}", launch_.key.replica, launch_.key.task,
                      spawned.error().message));
    }
  }
  return true;
}

Result<> Shim::spawn(const SessionRequest& request, const Fd& frames) {
  if (exit_ || kill_at_) return failure(Fault::Conflict, "it is ending");
  if (launch_.leased && freezer_.lapsed()) {
    return failure(Fault::Conflict, "it is frozen until its node's lease is renewed; try again");
  }
  if (ushers_.size() >= most_sessions_of_replica) {
    return failure(Fault::Conflict,
                   text("it is at its limit of {} sessions; close some", most_sessions_of_replica));
  }
  if (!status_.started) return failure(Fault::Unavailable, "it has not started yet; try again");
  return fork_usher(launch_, outcome_.anchor, request, frames).map([&](pid_t usher) {
    ushers_[usher] = request.vital;
  });
}

void Shim::terminate(Duration grace) {
  if (kill_at_) return;
  checker_.stop();
  // Without a lease it must not run even to shut down: its replacement may be running.
  const bool at_once = launch_.leased && freezer_.lapsed();
  kill_at_ = Steady::now() + (at_once ? Duration{} : grace);
  if (!at_once) signal_tree(getpid(), {SIGTERM, SIGCONT});
}

void Shim::enforce_deadlines() {
  if (sweep_at_ && Steady::now() >= *sweep_at_) terminate(std::min(launch_.grace, leftover_grace));
  if (!kill_at_ || Steady::now() < *kill_at_) return;
  signal_tree(getpid(), {SIGKILL});
  kill_at_ = Steady::now() + 20ms;
}

void Shim::notify(const Fd& agent) const {
  const std::string packet = encode(ShimNotice{.status = status_});
  send(agent.get(), packet.data(), packet.size(), MSG_NOSIGNAL);
}

void Shim::finish(Exit exit) {
  exit.message.erase(0, exit.message.size() - std::min(exit.message.size(), longest_message));
  // If the disk fails, a connected agent still learns the exit from the notice.
  std::ignore = folder_.write_exit(exit);
  status_.healthy = false;
  accept_agent();
  status_.exit = std::move(exit);
  for (const Fd& agent : agents_) notify(agent);
  // The agent that made its plan removes them with the run's folder, when no restart waits for the kernel.
  if (agents_.empty() || getppid() != parent_) remove_groups(launch_.confinement);
}

}  // namespace troupe
