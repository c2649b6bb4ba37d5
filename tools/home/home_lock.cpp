#include "tools/home/home_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

#include "runtime/base/format.hpp"

namespace troupe {

Result<Fd> lock_home(const Home& home, bool passing) {
  if (auto made = make_folder(home.root); !made) return failure(made.error());
  Fd lock = open_file(home.lock(), O_RDWR | O_CREAT);
  if (!lock) return system_failure("cannot open " + home.lock().string());
  // A process that was just killed keeps its locks for a moment.
  for (Duration waited{}; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; waited += 10ms) {
    if (errno != EWOULDBLOCK) return system_failure("cannot lock " + home.lock().string());
    const Strings holder = split(read_at(lock.get(), 0, 64), ' ');
    if (passing || waited >= (holder.back() == "passing" ? 3s : 1s)) {
      return failure(Fault::Conflict,
                     text("Troupe is already running in {}, as process {}; end it with `troupe down`, "
                          "or set TROUPE_HOME to another folder",
                          home.root.string(), holder.front()));
    }
    std::this_thread::sleep_for(10ms);
  }
  if (ftruncate(lock.get(), 0) == 0) {
    write_all(lock.get(), text("{} {}", getpid(), passing ? "passing" : "lasting"));
  }
  return lock;
}

Fd await_unlocked(const Home& home) {
  Fd lock = open_file(home.lock(), O_RDONLY);
  while (lock && flock(lock.get(), LOCK_SH) != 0 && errno == EINTR) {
  }
  return lock;
}

}  // namespace troupe
