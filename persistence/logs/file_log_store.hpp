#pragma once

#include "runtime/ports/log_store.hpp"
#include "runtime/posix/folder_watch.hpp"
#include "runtime/posix/log_files.hpp"

namespace troupe {

// The logs under one folder, where shims write them or the intake copies them. A watch must end before
// the store does.
class FileLogStore final : public LogStore {
 public:
  explicit FileLogStore(Path root) : root_(std::move(root)) {}

  [[nodiscard]] std::uint64_t size(const RunKey& run) const override { return LogFiles(root_, run).size(); }
  [[nodiscard]] LogChunk read(const RunKey& run, std::uint64_t offset, std::size_t most) const override {
    return LogFiles(root_, run).read(offset, most);
  }
  Lifetime watch(TaskId task, std::function<void()> grown) override {
    return growth_.watch(LogFiles::folder(root_, task), std::move(grown));
  }
  void remove(TaskId task, Reply<> done) override {
    remover_.post(
        [folder = LogFiles::folder(root_, task), done = std::move(done)] { done(remove_tree(folder)); });
  }

 private:
  Path root_;
  FolderWatch growth_;
  Worker remover_{"log-cleanup"};
};

}  // namespace troupe
