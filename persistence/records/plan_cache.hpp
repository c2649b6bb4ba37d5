#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/model/plan.hpp"

namespace troupe {

// Lets live tasks with equal plans share one in memory. Any thread may call it.
class PlanCache {
 public:
  SharedPlan share(const PlanDigest& digest, SharedPlan plan) {
    const std::scoped_lock lock(mutex_);
    if (auto known = plans_[digest].lock()) return known;
    plans_[digest] = plan;
    if (plans_.size() > sweep_at_) {
      std::erase_if(plans_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = (2 * plans_.size()) + 64;
    }
    return plan;
  }

 private:
  std::mutex mutex_;
  std::map<PlanDigest, std::weak_ptr<const TaskPlan>> plans_;
  std::size_t sweep_at_ = 0;
};

}  // namespace troupe
