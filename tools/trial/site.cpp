#include "tools/trial/site.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/posix/processes.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/trial/warden.hpp"

namespace troupe::trial {
namespace {

// For the replicas. A hard link stays this very program if its file is replaced, but needs the same mount,
// and would part a bundle's launcher from its libraries.
void link_program(const Path& link) {
  const Path file = own_program();
  const bool bundled = !own_libraries().empty();
  std::error_code elsewhere;
  if (!bundled) create_hard_link(file, link, elsewhere);
  if (bundled || elsewhere) create_symlink(file, link);
}

// Nothing in it may lead a daemon to another cluster, or make it take a Slurm job for its own.
Strings environment_for(const Home& home, const std::string& join_token) {
  Strings variables{"TROUPE_HOME=" + home.root.string(), "TROUPE_JOIN_TOKEN=" + join_token};
  for (char** each = environ; *each != nullptr; each = std::next(each)) {
    const std::string_view variable = *each;
    if (!variable.starts_with("TROUPE_") && !variable.starts_with("SLURM_")) variables.emplace_back(variable);
  }
  return variables;
}

// It dies with the calling thread.
pid_t spawn_tied(Strings words, Strings variables, const Path& output) {
  const Fd input = open_file("/dev/null", O_RDONLY);
  const Fd file = open_file(output, O_WRONLY | O_CREAT | O_APPEND);
  const std::vector<char*> argv = c_strings(words);
  const std::vector<char*> env = c_strings(variables);
  const Path program = own_libraries().empty() ? "/proc/self/exe" : own_program();
  const pid_t parent = getpid();
  const pid_t pid = input && file ? fork() : -1;
  if (pid < 0) throw Failure(system_failure("cannot start the " + words.at(1)).value());
  if (pid > 0) return pid;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input.get(), STDIN_FILENO);
  dup2(file.get(), STDOUT_FILENO);
  dup2(file.get(), STDERR_FILENO);
  if (getppid() == parent) execve(program.c_str(), argv.data(), env.data());
  _exit(127);
}

// Sockets and links are of no use afterwards.
void copy_files(const Path& from, const Path& to) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(from, error), end; entry != end;
       entry.increment(error)) {
    const Path copy = to / entry->path().lexically_relative(from);
    if (is_regular_file(entry->symlink_status(error)) && make_folder(copy.parent_path())) {
      copy_file(entry->path(), copy, error);
    }
  }
}

}  // namespace

Site::Site(Layout layout, Casebook& casebook, bool own_disks)
    : layout_(std::move(layout)), casebook_(casebook), port_(bind_tcp({htonl(INADDR_LOOPBACK)}, 0, true)) {
  if (!port_) throw Failure(system_failure("cannot get a port on loopback").value());
  link_program(layout_.program());
  must(make_folder(layout_.gangs()));
  for (Station station; station.value <= node_count; ++station.value) {
    Daemon& daemon = daemons_.emplace_back(Daemon{.station = station});
    must(make_folder(layout_.disk(station)));
    if (own_disks) daemon.disk = std::make_unique<Disk>(layout_.disk(station));
    if (station != controller_station) daemon.wire = std::make_unique<Proxy>(local_end(port_.get()));
  }
}

Site::~Site() {
  end_descendants();
  unlink(layout_.program().c_str());
}

void Site::start(Daemon& daemon) {
  Strings words{layout_.program(), "controller", "--listen", local_end(port_.get()).describe(),
                "--http",          "127.0.0.1:0"};
  if (daemon.station != controller_station) {
    words = {layout_.program(), "agent",
             "--join",          daemon.wire->address().describe(),
             "--name",          name_at(daemon.station),
             "--address",       "127.0.0.1",
             "--gpus",          "0",
             "--cpus",          "16"};
  } else if (join_token_.empty()) {
    words.insert(words.end(), {"--config", layout_.cluster_file()});
  }
  daemon.started_at = boot_time();
  daemon.pid = spawn_tied(std::move(words), environment_for(layout_.home(daemon.station), join_token_),
                          layout_.output(daemon.station));
}

void Site::bury(Daemon& daemon, int status) {
  daemon.pid = 0;
  const bool doomed = std::exchange(daemon.doomed, false);
  // SIGKILL is never the daemon's own doing, and SIGTERM may come before it is ready for that.
  const bool signaled = WIFSIGNALED(status);
  const bool crashed = signaled && WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM;
  if (doomed && !crashed) return;
  const std::string what =
      text("the daemon of {} ended by itself, with {} {}; see {}", name_at(daemon.station),
           signaled ? "signal" : "status", signaled ? WTERMSIG(status) : WEXITSTATUS(status),
           layout_.output(daemon.station).filename().string());
  casebook_.tell(what);
  casebook_.with([&](Evidence& evidence) {
    // It may refuse to start, as on a full disk. If it never gets over that, the cluster makes no progress.
    const bool may_refuse = boot_time() - daemon.started_at < 10s ||
                            std::ranges::any_of(
                                evidence.full_disks,
                                [&](const FullDisk& disk) {
                                  return disk.station == daemon.station && disk.from <= daemon.started_at &&
                                         daemon.started_at <= disk.until;
                                });
    if (crashed || (!signaled && !may_refuse)) evidence.crashes.push_back(what);
  });
}

void Site::tend() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    const auto daemon = std::ranges::find(daemons_, pid, &Daemon::pid);
    if (daemon != daemons_.end()) bury(*daemon, status);
  }
  for (Daemon& daemon : daemons_) {
    const bool may_start = daemon.station == controller_station || !join_token_.empty();
    if (may_start && daemon.pid == 0 && !daemon.held_down && boot_time() - daemon.started_at > 500ms) {
      start(daemon);
    }
  }
}

// A child's pid stays its own until it is reaped.
bool Site::signal(Station station, int signal) {
  const Daemon& daemon = at(station);
  return daemon.pid != 0 && !daemon.doomed && kill(daemon.pid, signal) == 0;
}

bool Site::end(Station station, int signal) {
  if (!this->signal(station, signal)) return false;
  at(station).doomed = at(station).held_down = true;
  return true;
}

bool Site::fill_disk(Station station, Bytes left) {
  const Uptime from = boot_time();
  if (!at(station).disk->fill(left)) return false;
  casebook_.with(
      [&](Evidence& evidence) { evidence.full_disks.push_back({.station = station, .from = from}); });
  return true;
}

void Site::clear_disk(Station station) {
  at(station).disk->clear();
  casebook_.with([&](Evidence& evidence) {
    for (FullDisk& disk : evidence.full_disks) {
      if (disk.station == station) disk.until = std::min(disk.until, boot_time());
    }
  });
}

Strings Site::other_processes() const {
  Strings others;
  for (const Process& process : descendants(getpid())) {
    if (std::ranges::count(daemons_, process.pid, &Daemon::pid) != 0) continue;
    const std::string words = read_file(text("/proc/{}/cmdline", process.pid)).value_or("");
    others.push_back(text("process {} ({})", process.pid, trim(join(split(words, '\0'), " "))));
  }
  return others;
}

void Site::preserve() {
  end_descendants();
  for (Daemon& daemon : daemons_) {
    if (!daemon.disk) continue;
    const Path home = layout_.home(daemon.station).root;
    const Path copy = layout_.root / "copy";
    copy_files(home, copy);
    daemon.disk.reset();
    std::error_code nothing_copied;
    std::filesystem::rename(copy, home, nothing_copied);
  }
}

}  // namespace troupe::trial
