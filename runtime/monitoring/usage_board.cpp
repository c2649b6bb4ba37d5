#include "runtime/monitoring/usage_board.hpp"

namespace troupe {

bool UsageBoard::post(Latest latest) {
  const std::scoped_lock lock(mutex_);
  Latest& known = replicas_[{latest.run.key.task, latest.run.key.replica}];
  if (known.run.key == latest.run.key && known.run.until >= latest.run.until) return false;
  known = std::move(latest);
  return true;
}

void UsageBoard::forget_before(Time time) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(replicas_, [&](const auto& entry) { return entry.second.until < time; });
}

std::vector<UsageBoard::Latest> UsageBoard::of(TaskId task) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Latest> all;
  for (auto entry = replicas_.lower_bound({task, {}}); entry != replicas_.end() && entry->first.first == task;
       ++entry) {
    all.push_back(entry->second);
  }
  return all;
}

}  // namespace troupe
