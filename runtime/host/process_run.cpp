#include "runtime/host/process_run.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>

#include "runtime/codec/codec.hpp"
#include "runtime/host/shim_spawn.hpp"
#include "runtime/model/exit_text.hpp"
#include "runtime/posix/frames.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

ProcessRun::~ProcessRun() {
  bench_->called_off = true;
  if (connection_) worker_.unwatch(connection_.get());
}

void ProcessRun::attach(std::function<void(RunStatus)> observe) {
  const bool first = !observe_;
  observe_ = std::move(observe);
  if (status_) {
    observe_(*status_);
  } else if (first && !launched_) {
    find_shim();
  }
}

Result<Port> ProcessRun::claim(std::size_t place, Port wanted, bool agreed, Random& random) {
  const auto held = ports_.find(place);
  if (held != ports_.end() && (wanted == Port{} || wanted == held->second.port)) return held->second.port;
  auto claimed = wanted == Port{} || agreed
                     ? claim_port(agreed ? std::optional(wanted) : std::nullopt, random)
                     : claim_given_port(wanted);
  if (!claimed) return failure(claimed.error());
  return (ports_[place] = std::move(*claimed)).port;
}

Result<Prepared> ProcessRun::claim_ports(const PreparationStep& step, Random& random) {
  Prepared prepared = step.so_far;
  if (step.key.replica == ReplicaIndex{}) {
    const auto port = claim(0, step.port.value_or(Port{}), step.port.has_value(), random);
    if (!port) return failure(port.error());
    prepared.port = *port;
  }
  prepared.ports.clear();
  for (const Port wanted : step.ports) {
    const auto port = claim(prepared.ports.size() + 1, wanted, step.agreed, random);
    if (!port) {
      return Prepared{.obstruction =
                          Obstruction{.obstacle = Obstacle::PortTaken, .message = port.error().message}};
    }
    prepared.ports.push_back(*port);
  }
  return prepared;
}

void ProcessRun::launch(const Launch& launch, const Path& log_root) {
  if (launched_ || connection_ || (status_ && *status_ != RunStatus{})) return;
  launched_ = true;
  status_.reset();
  std::vector<Fd> holds;
  holds.reserve(ports_.size());
  for (auto& [place, claim] : ports_) holds.push_back(std::move(claim.hold));
  {
    const std::scoped_lock lock(bench_->mutex);
    std::ranges::move(std::exchange(bench_->image_holds, {}), std::back_inserter(holds));
  }
  auto shim = spawn_shim(launch, folder_, log_root, holds);
  if (!shim) {
    report({.exit = failed_start(shim.error(), wall_time())});
    return;
  }
  child_ = shim->pid;
  follow(std::move(shim->connection));
}

void ProcessRun::ask(const ShimRequest& request) {
  const std::string packet = encode(request);
  if (connection_) send(connection_.get(), packet.data(), packet.size(), MSG_NOSIGNAL);
}

void ProcessRun::stop() {
  bench_->called_off = true;
  ask({.command = ShimCommand::Stop});
}

// From here and not by the shim, which may be older than this agent.
void ProcessRun::kill_after(Duration delay) {
  kill_ = worker_.after(delay, [this] {
    const auto record = connection_ ? folder_.read().value_or(std::nullopt) : std::nullopt;
    if (record && record->marker && !record->exit) signal_tree(record->marker->shim.value, {SIGKILL});
  });
}

Result<Fd> ProcessRun::spawn(const SessionRequest& request) {
  if (status_ && status_->exit) return failure(Fault::Conflict, "it has just ended");
  if (!connection_ || !shim_version_)
    return failure(Fault::Unavailable, "its shim has not answered; try again");
  if (*shim_version_ < first_shim_with_spawn) {
    return failure(
        Fault::Conflict,
        "it was started by an older version of Troupe, whose replicas cannot be entered; resubmit the task");
  }
  auto sockets = frame_sockets();
  if (!sockets) return failure(sockets.error());
  // On a connection of its own, so that no lease or stop queues behind sessions.
  const Fd control = connect_unix(folder_.control(), SOCK_SEQPACKET | SOCK_NONBLOCK);
  const std::string packet = encode(ShimRequest{.command = ShimCommand::Spawn, .session = request});
  if (!control || !send_with(control, packet, sockets->far)) {
    return failure(Fault::Unavailable, system_failure("cannot reach its shim").value().message);
  }
  return std::move(sockets->near);
}

void ProcessRun::renew(Uptime until) {
  lease_ = until;
  ask({.command = ShimCommand::Lease, .until = until});
  const Duration left = until - boot_time();
  if (left > Duration{} && std::exchange(froze_, false)) signal_program(false);
  // The shim goes first, and says so. This is for a shim that is itself stopped or stuck.
  lapse_ = worker_.after(left + 200ms, [this] {
    froze_ = !status_.value_or(RunStatus{}).frozen;
    if (froze_) signal_program(true);
  });
}

void ProcessRun::signal_program(bool freeze) {
  const auto record = connection_ ? folder_.read().value_or(std::nullopt) : std::nullopt;
  if (!record || !record->marker || !record->marker->leased) return;
  freeze ? freeze_tree(record->marker->shim.value) : signal_tree(record->marker->shim.value, {SIGCONT});
}

void ProcessRun::find_shim() {
  if (Fd connection = connect_unix(folder_.control(), SOCK_SEQPACKET | SOCK_NONBLOCK)) {
    follow(std::move(connection));
  } else if (errno == ENOENT || errno == ECONNREFUSED) {
    read_record();
  } else {
    // Running out of descriptors, say, tells nothing about the shim.
    retry(&ProcessRun::find_shim);
  }
}

void ProcessRun::follow(Fd connection) {
  connection_ = std::move(connection);
  saw_shim_ = true;
  if (lease_) ask({.command = ShimCommand::Lease, .until = *lease_});
  worker_.watch(connection_.get(), [this] { hear(); });
}

void ProcessRun::hear() {
  std::array<char, 8192> packet{};
  const ssize_t size = recv(connection_.get(), packet.data(), packet.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == ECONNRESET)) return;
  std::optional<RunStatus> notice;
  if (size > 0) {
    auto decoded = decode<ShimNotice>({packet.data(), static_cast<std::size_t>(size)});
    if (!decoded) return;
    shim_version_ = decoded->version;
    notice = std::move(decoded->status);
    report(*notice);
    if (!notice->exit) return;
  }
  worker_.unwatch(connection_.get());
  connection_ = {};
  if (child_ != 0) waitpid(std::exchange(child_, 0), nullptr, 0);
  if (!notice) read_record();
}

void ProcessRun::read_record() {
  const auto read = folder_.read();
  if (!read) {
    retry(&ProcessRun::read_record);
    return;
  }
  const std::optional<RunRecord>& record = *read;
  if (!record && launched_) {
    end(ExitKind::StartFailed, "its shim ended before it ran the program");
  } else if (!record && !status_) {
    report({});
  } else if (!record || !record->marker) {
    end(ExitKind::Lost, "its shim ended and left no record");
  } else if (record->exit) {
    const bool ran = record->exit->code().has_value();
    report({.started = ran ? std::optional(record->marker->started) : std::nullopt, .exit = record->exit});
  } else {
    sweep(*record->marker);
  }
}

// The shim died before its processes did. They must be gone before their GPUs count as free.
void ProcessRun::sweep(const StartMarker& marker) {
  const bool same_boot = marker.boot_id == boot_id();
  const std::string sign = "TROUPE_SCRATCH=" + folder_.scratch().string();
  bool found = false;
  for (const Process& process : same_boot ? all_processes() : std::vector<Process>{}) {
    // Long after the shim's death, its session's number may have gone to a stranger.
    const bool in_session = saw_shim_ && process.session == marker.shim.value;
    if (!in_session && !has_variable(process.pid, sign)) continue;
    found = true;
    for (const Process& below : descendants(process.pid)) signal_process(below, SIGKILL);
    signal_process(process, SIGKILL);
  }
  if (found) {
    retry(&ProcessRun::read_record);
    return;
  }
  status_ = {.started = marker.started};
  end(ExitKind::Lost, same_boot ? "its shim was killed" : "its machine restarted");
}

void ProcessRun::end(ExitKind kind, std::string message) {
  report({.started = status_.value_or(RunStatus{}).started,
          .exit = Exit{.kind = kind, .time = wall_time(), .message = std::move(message)}});
}

void ProcessRun::report(RunStatus status) {
  status_ = status;
  if (observe_) observe_(std::move(status));
}

void ProcessRun::retry(void (ProcessRun::*step)()) {
  timer_ = worker_.after(20ms, [this, step] { (this->*step)(); });
}

}  // namespace troupe
