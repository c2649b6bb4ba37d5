#include "runtime/scheduling/arrivals.hpp"

#include <utility>

namespace troupe {

void Arrivals::expect(const std::vector<TaskId>& tasks) {
  for (const TaskId task : tasks) expected_.try_emplace(task);
}

std::vector<Claim> Arrivals::take(Claim claim) {
  std::vector<Claim> due;
  const auto place = expected_.find(claim.task);
  if (place == expected_.end()) {
    due.push_back(std::move(claim));
    return due;
  }
  if (!place->second) ++held_;
  place->second = std::move(claim);
  for (auto first = expected_.begin(); first != expected_.end(); first = expected_.erase(first)) {
    std::optional<Claim>& held = first->second;
    if (!held) break;
    due.push_back(std::move(*held));
  }
  held_ -= due.size();
  return due;
}

std::vector<Claim> Arrivals::give_up() {
  std::vector<Claim> due;
  for (auto& entry : std::exchange(expected_, {})) {
    std::optional<Claim>& held = entry.second;
    if (held) due.push_back(std::move(*held));
  }
  held_ = 0;
  return due;
}

}  // namespace troupe
