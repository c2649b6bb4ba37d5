#include "runtime/shim/checker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/shim/program.hpp"

namespace troupe {

namespace {

constexpr Duration patience = 10s;

// A report is one of these; the last two are followed by a message, and end the checker.
enum Report : char { Passes = '+', Fails = '-', NeverPassed = 'N', StoppedPassing = 'S' };

// Each of these gives the reason for a failure, or nothing.

std::string ask_port(const HealthCheck& check, Duration wait) {
  const HostPort address = parse_address(check.port, 0, "").value_or(HostPort{});
  auto socket = connect_tcp(address, wait);
  if (!socket) socket = connect_tcp({.port = address.port}, wait);
  if (!socket) return text("port {}: {}", address.port, socket.error().message);
  if (check.path.empty()) return "";
  write_all(socket->get(),
            text("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", check.path, check.port));
  // Some of the body is read too, since servers complain of a client that leaves early.
  std::string reply;
  std::array<char, 4096> piece{};
  const Uptime limit = boot_time() + wait;
  for (pollfd readable{socket->get(), POLLIN, 0}; reply.size() < 65536 && boot_time() < limit;) {
    if (poll(&readable, 1, static_cast<int>((reply.empty() ? wait : 100ms) / 1ms)) != 1) break;
    const ssize_t count = read(socket->get(), piece.data(), piece.size());
    if (count <= 0) break;
    reply.append(piece.data(), static_cast<std::size_t>(count));
  }
  const Strings words = split(reply.substr(0, reply.find('\r')), ' ');
  const std::int64_t status =
      words.size() > 1 && words[0].starts_with("HTTP/") ? parse_integer(words[1]).value_or(0) : 0;
  if (status >= 200 && status < 400) return "";
  return text("GET {} on port {} {}", check.path, address.port,
              status == 0 ? "got no HTTP answer" : text("got status {}", status));
}

std::string run_command(Launch launch, const Command& command, Duration wait) {
  launch.script = command.script;
  launch.argv = command.argv;
  const pid_t pid = fork();
  if (pid < 0) return system_failure("cannot fork").value().message;
  if (pid == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execute(std::move(launch));
    _exit(127);
  }
  int status = 0;
  for (const Uptime limit = boot_time() + wait; waitpid(pid, &status, WNOHANG) == 0;
       std::this_thread::sleep_for(20ms)) {
    if (boot_time() < limit) continue;
    killpg(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return text("its command took over {}", wait);
  }
  return status == 0 ? ""
                     : text("its command exited with status {}",
                            WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

[[noreturn]] void keep_checking(const Launch& launch, const HealthCheck& check, int reports) {
  constexpr int forgiven = 2;
  const Duration wait = std::min(patience, check.timeout);
  bool passed = false;
  Duration failing{};
  for (int failures = 0;;) {
    const Uptime began = boot_time();
    const std::string problem =
        check.command.empty() ? ask_port(check, wait) : run_command(launch, check.command, wait);
    passed = passed || problem.empty();
    failures = problem.empty() ? 0 : failures + 1;
    if (failures == 0 || failures > forgiven)
      write_all(reports, std::string(1, failures == 0 ? Passes : Fails));
    std::this_thread::sleep_for(passed ? 1s : std::clamp<Duration>(failing / 10, 50ms, 1s));
    // A round that took longer was frozen, which counts toward no timeout.
    failing = failures == 0 ? Duration{} : failing + std::min(boot_time() - began, wait + 1s);
    if (failing < check.timeout) continue;
    write_all(
        reports,
        text("{}{} its health check {} {}: {}", static_cast<char>(passed ? StoppedPassing : NeverPassed),
             passed ? "failed" : "did not pass", passed ? "for" : "within", check.timeout, problem));
    _exit(0);
  }
}

}  // namespace

Result<> Checker::start(const Launch& launch, const HealthCheck& check, pid_t anchor) {
  Pipe pipe = make_pipe();
  const pid_t pid = pipe.read ? fork() : -1;
  if (pid < 0) return system_failure("cannot start its health check");
  if (pid == 0) {
    setpgid(0, 0);
    prctl(PR_SET_NAME, "troupe-check");
    const int reports = keep_only(pipe.write.get());
    const Result<> entered = become_user(launch, check.command.empty() ? 0 : anchor);
    if (entered) keep_checking(launch, check, reports);
    write_all(reports,
              text("{}could not be checked: {}", static_cast<char>(NeverPassed), entered.error().message));
    _exit(1);
  }
  pid_ = pid;
  reports_ = std::move(pipe.read);
  return {};
}

void Checker::stop() {
  if (reports_) kill(pid_, SIGKILL);
  reports_ = {};
}

void Checker::read_reports() {
  std::array<char, 4096> bytes{};
  const ssize_t count = read(reports_.get(), bytes.data(), bytes.size());
  if (count <= 0) reports_ = {};
  std::string_view said(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  for (; said.starts_with(Passes) || said.starts_with(Fails); said.remove_prefix(1))
    healthy_ = said.starts_with(Passes);
  if (said.empty()) return;
  healthy_ = false;
  given_up_ = {.obstacle = said.starts_with(NeverPassed) ? Obstacle::NeverHealthy : Obstacle::Unhealthy,
               .message = std::string(said.substr(1))};
}

}  // namespace troupe
