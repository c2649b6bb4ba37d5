#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/model/claim.hpp"

namespace troupe {

// New tasks start side by side, so their first claims reach a pool in any order. This puts them back in the
// order of their submission.
class Arrivals {
 public:
  void expect(const std::vector<TaskId>& tasks);
  // The claims whose turn has come with this one, in order.
  std::vector<Claim> take(Claim claim);
  // All that are held back. It then expects nobody.
  std::vector<Claim> give_up();

  // The task that others are held back for.
  [[nodiscard]] std::optional<TaskId> awaited() const {
    return held_ == 0 ? std::nullopt : std::optional(expected_.begin()->first);
  }

 private:
  std::map<TaskId, std::optional<Claim>> expected_;
  std::size_t held_ = 0;
};

}  // namespace troupe
