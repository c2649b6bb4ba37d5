#include "runtime/shim/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/sandbox/cgroups.hpp"
#include "runtime/sandbox/container.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/sandbox/mounts.hpp"

namespace troupe {

namespace {

// An outcome is nothing, `INIT PROGRAM`, or `!OBSTACLE MESSAGE`.
[[noreturn]] void refuse(int outcome, Obstacle obstacle, const std::string& message) {
  write_all(outcome, text("!{} {}", obstacle, message));
  _exit(127);
}

Result<> drop_privileges(const Launch& launch, pid_t shim) {
  if (launch.account && !become(*launch.account))
    return system_failure("cannot become " + launch.account->name.value);
  // A change of user clears this.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != shim) _exit(1);
  return {};
}

bool told_to_stop() {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

[[noreturn]] void keep_container(const Launch& launch, const Container& container, int outcome) {
  prctl(PR_SET_NAME, "troupe-keeper");
  const RunningContainer running = start_container(launch, container);
  // So did acting as the user.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  write_all(outcome, text("{} {}", running.init, running.program));
  close(outcome);
  // A stop that came before the program could hear it.
  if (told_to_stop()) kill(running.program, SIGTERM);
  _exit(status_of(running.init));
}

// In a child, whose mounts a container changes. If the step fails, so does the run, with its status.
void run_init_step(const Launch& step) {
  const pid_t keeper = fork();
  if (keeper < 0) throw Failure(system_failure("cannot fork").value());
  if (keeper == 0) {
    const auto kept = guarded([&] { keep_container(step, step.container.value_or(Container{}), -1); });
    write_all(STDERR_FILENO, text("[troupe: {}]\n", kept.error().message));
    _exit(127);
  }
  const int status = status_of(keeper);
  if (status != 0)
    write_all(STDERR_FILENO, text("[troupe: init step {} exited with status {}]\n", step.name, status));
  if (status != 0 || told_to_stop()) _exit(status != 0 ? status : 128 + SIGTERM);
}

[[noreturn]] void run(const Launch& launch, pid_t shim, int outcome) {
  raise_limits();
  for (const Launch& step : launch.init) run_init_step(step);
  if (launch.container) keep_container(launch, *launch.container, outcome);
  if (!launch.mounts.empty()) {
    leave_mount_namespace(Obstacle::MountRefused);
    attach_trees(launch, open_trees(launch));
    // A set-user-id program must not trust what the user has mounted.
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  }
  must(drop_privileges(launch, shim));
  throw Failure(execute(launch));
}

[[noreturn]] void child(const Launch& launch, const Confinement& to_join, const Fd& gate,
                        const Fd& outcome_pipe, const Fd& output) {
  const pid_t shim = getppid();
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Result<> joined = join_groups(to_join);
  char go = 0;
  if (read(gate.get(), &go, 1) != 1) _exit(1);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  const int outcome = keep_only(outcome_pipe.get());
  try {
    must(joined);
    run(launch, shim, outcome);
  } catch (const Obstructed& thrown) {
    refuse(outcome, thrown.obstacle(), thrown.what());
  } catch (const std::exception& thrown) {
    refuse(outcome, Obstacle::None, thrown.what());
  }
}

}  // namespace

int keep_only(int descriptor) {
  const int kept = dup2(descriptor, STDERR_FILENO + 1);
  fcntl(kept, F_SETFD, FD_CLOEXEC);
  closefrom(kept + 1);
  return kept;
}

Result<> become_user(const Launch& launch, pid_t anchor) {
  const pid_t shim = getppid();
  raise_limits();
  return join_groups(launch.confinement)
      .and_then([&] { return anchor == 0 ? Result<>{} : join_namespaces(launch, anchor); })
      .and_then([&] { return drop_privileges(launch, shim); });
}

Result<Program> fork_program(const Launch& launch) {
  Pipe gate = make_pipe();
  Pipe outcome = make_pipe();
  Pipe output = make_pipe();
  if (!gate.read || !outcome.read || !output.read) return system_failure("cannot make a pipe");
  Confinement to_join = launch.confinement;
  const pid_t pid = fork_into(to_join);
  if (pid < 0) return system_failure("cannot fork");
  if (pid == 0) {
    gate.write = {};
    child(launch, to_join, gate.read, outcome.write, output.write);
  }
  setpgid(pid, pid);  // On both sides, so that it holds whichever runs first.
  fcntl(output.read.get(), F_SETFL, O_NONBLOCK);
  // So that the program can open /dev/stdout.
  if (launch.account && fchown(output.write.get(), launch.account->uid, launch.account->gid) != 0) {
    return system_failure("cannot hand the output to " + launch.account->name.value);
  }
  return Program{.pid = pid,
                 .gate = std::move(gate.write),
                 .outcome = std::move(outcome.read),
                 .output = std::move(output.read)};
}

StartOutcome read_outcome(const Launch& launch, const Program& program) {
  const std::string said = read_all(program.outcome.get(), "a pipe").value_or("");
  if (said.empty())
    return {.program = program.pid, .anchor = launch.mounts.empty() && !launch.container ? 0 : program.pid};
  const std::string first = said.substr(0, said.find(' '));
  const std::string rest = said.substr(std::min(first.size() + 1, said.size()));
  if (said.starts_with('!')) {
    return {.refusal = Obstruction{.obstacle = from_name<Obstacle>(first.substr(1)).value_or(Obstacle::None),
                                   .message = rest}};
  }
  return {.program = static_cast<pid_t>(parse_integer(rest).value_or(0)),
          .anchor = static_cast<pid_t>(parse_integer(first).value_or(0))};
}

}  // namespace troupe
