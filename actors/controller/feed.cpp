#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"

namespace troupe {
namespace {

// Wakes those who wait for a task to change. It carries no data: a watcher reads a snapshot, so a slow
// one costs nothing and misses nothing.
class FeedShell {
 public:
  explicit FeedShell(const Self<FeedActor>& /*self*/) {}

  void on(Watch watch) {
    const TaskId task = watch.task;
    watches_.emplace(task, std::move(watch));
    if (watches_.size() <= sweep_at_) return;
    std::erase_if(watches_, [](const auto& entry) { return entry.second.watcher.expired(); });
    sweep_at_ = (2 * watches_.size()) + 64;
  }

  void on(const Committed& committed) {
    if (committed.unknown) wake(watches_.begin(), watches_.end());
    for (const TaskId task : committed.tasks) wake(watches_.lower_bound(task), watches_.upper_bound(task));
  }

  [[nodiscard]] Facts facts() const { return {{"watches", fact(watches_.size())}}; }

 private:
  using Watches = std::multimap<TaskId, Watch>;

  void wake(Watches::iterator first, Watches::iterator last) {
    for (; first != last; first = watches_.erase(first)) first->second.changed({});
  }

  Watches watches_;
  std::size_t sweep_at_ = 0;
};

}  // namespace

void start_feed(Directory& directory) {
  start_actor<FeedShell>(directory, feed_address(), cluster_address().name);
}

}  // namespace troupe
