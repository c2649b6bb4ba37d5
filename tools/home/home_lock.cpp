#include "tools/home/home_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

bool HomeLock::held() const {
  struct stat ours{};
  struct stat named{};
  return fstat(file_.get(), &ours) == 0 && stat(path_.c_str(), &named) == 0 && ours.st_ino == named.st_ino &&
         read_at(file_.get(), 0, 128) == content_;
}

void HomeLock::keep_for_good() const { fcntl(file_.get(), F_DUPFD_CLOEXEC, 0); }

Result<HomeLock> lock_home(const Home& home, Tenancy tenancy) {
  if (auto made = make_folder(home.root); !made) return failure(made.error());
  Fd lock = open_file(home.lock(), O_RDWR | O_CREAT);
  if (!lock) return system_failure("cannot open " + home.lock().string());
  // A process that was just killed keeps its locks for a moment.
  for (Duration waited{}; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; waited += 10ms) {
    if (errno != EWOULDBLOCK) return system_failure("cannot lock " + home.lock().string());
    const Strings holder = split(read_at(lock.get(), 0, 128), ' ');
    if (tenancy != Tenancy::Lasting || waited >= (holder.back() == "passing" ? 3s : 1s)) {
      return failure(Fault::Conflict,
                     text("Troupe is already running in {}, as process {}; end it (local mode with "
                          "`troupe down`), or give this one another TROUPE_HOME",
                          home.root.string(), holder.front()));
    }
    std::this_thread::sleep_for(10ms);
  }
  if (ftruncate(lock.get(), 0) == 0) {
    write_all(lock.get(), text("{} {} {}", getpid(), SystemRandom().token(),
                               tenancy == Tenancy::Passing ? "passing" : "lasting"));
  }
  return HomeLock(home.lock(), std::move(lock));
}

Fd await_unlocked(const Home& home) {
  Fd lock = open_file(home.lock(), O_RDONLY);
  while (lock && flock(lock.get(), LOCK_SH) != 0 && errno == EINTR) {
  }
  return lock;
}

}  // namespace troupe
