#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "runtime/posix/files.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// Says when a file in a folder grows. A watch must end before this does.
class FolderWatch {
 public:
  FolderWatch();

  // Creates the folder. `grown` is called on this object's thread, and must not end a watch.
  [[nodiscard]] Lifetime watch(const Path& folder, std::function<void()> grown);

 private:
  void take_events();
  void wake(int watch);
  void poll_unwatched();

  Fd inotify_;
  std::mutex mutex_;
  std::multimap<int, std::function<void()>> watchers_;  // By inotify's number; -1 where it gave none.
  Lifetime poll_;
  Worker worker_{"log-watch"};
};

}  // namespace troupe
