#pragma once

#include <map>
#include <mutex>

#include "runtime/posix/log_files.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// The logs that shims write under one folder. A watch must end before the store does.
class FileLogStore final : public LogStore {
 public:
  explicit FileLogStore(Path root);

  [[nodiscard]] std::uint64_t size(const RunKey& run) const override { return LogFiles(root_, run).size(); }
  [[nodiscard]] LogChunk read(const RunKey& run, std::uint64_t offset, std::size_t most) const override {
    return LogFiles(root_, run).read(offset, most);
  }
  Lifetime watch(TaskId task, std::function<void()> grown) override;
  void remove(TaskId task, Reply<> done) override;

 private:
  void take_events();
  void wake(int watch);
  void poll_unwatched();

  Path root_;
  Fd inotify_;
  std::mutex mutex_;
  std::multimap<int, std::function<void()>> watchers_;  // By inotify's number; -1 where it gave none.
  Lifetime poll_;
  Worker remover_{"log-cleanup"};
  Worker worker_{"log-watch"};
};

}  // namespace troupe
