#include "tools/daemon/process.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/sockets.hpp"

namespace troupe {

Requests::Requests() : down_(eventfd(0, EFD_CLOEXEC)) {
  const sigset_t signals = block_signals({SIGTERM, SIGINT});
  signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC));
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
}

void Requests::ask_down(std::optional<Error> error) {
  const std::scoped_lock lock(mutex_);
  error_ = std::move(error);
  eventfd_write(down_.get(), 1);
}

std::optional<Error> Requests::error() {
  const std::scoped_lock lock(mutex_);
  return error_;
}

Requests::Kind Requests::wait(std::optional<std::chrono::milliseconds> timeout) const {
  std::array<pollfd, 2> fds{{{signals_.get(), POLLIN, 0}, {down_.get(), POLLIN, 0}}};
  poll(fds.data(), fds.size(), timeout ? static_cast<int>(timeout->count()) : -1);
  if (fds[0].revents != 0) return Kind::Signal;
  return fds[1].revents != 0 ? Kind::Down : Kind::None;
}

void check_home(const Home& home, Daemon kind) {
  const auto has = [](const Path& path) {
    std::error_code unreadable;
    return std::filesystem::exists(path, unreadable);
  };
  if (has(home.root / "backup.json")) {
    throw Failure(
        Fault::Conflict,
        home.root.string() + " is a backup; bring it up in another home with `troupe admin restore`");
  }
  Daemon owner = kind;
  if (has(home.runs({}))) owner = Daemon::Local;
  if (has(home.membership())) owner = Daemon::Agent;
  if (has(home.authority())) owner = Daemon::Controller;
  if (owner == kind) return;
  constexpr auto commands = name_list("up", "controller", "agent");
  throw Failure(Fault::Conflict,
                text("{} is the home of `troupe {}`; run that there, or set TROUPE_HOME to another folder",
                     home.root.string(), commands.at(static_cast<std::size_t>(owner))));
}

void settle_in(const Home& home, const HomeLock& lock, bool echo) {
  lock.keep_for_good();
  must(start_logging(home.log(), echo));
  raise_descriptor_limit();
}

void raise_descriptor_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
}

Fd listen_in_home(const Home& home, bool for_all) {
  Fd socket = listen_unix(home.socket(), SOCK_STREAM);
  if (!socket || (for_all && chmod(home.socket().c_str(), 0666) != 0)) {
    throw Failure(system_failure("cannot listen on " + home.socket().string()).value());
  }
  using std::filesystem::perms;
  std::error_code not_ours;
  if (for_all) {
    std::filesystem::permissions(home.root, perms::group_exec | perms::others_exec,
                                 std::filesystem::perm_options::add, not_ours);
  }
  return socket;
}

}  // namespace troupe
