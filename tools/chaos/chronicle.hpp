#pragma once

#include <optional>

#include "runtime/base/names.hpp"
#include "runtime/memory/world.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/invariant.hpp"

namespace troupe::chaos {

struct Violation {
  Invariant invariant = Invariant::TaskKept;
  std::string message;
  Strings history;  // The last that happened to its tasks, among the faults.
};

// What happened in one run, in order, up to the first violation.
class Chronicle {
 public:
  explicit Chronicle(const VirtualClock& clock) : clock_(clock), began_(clock.now()) {}

  void note(std::string what, std::optional<TaskId> task = std::nullopt);
  void violate(Invariant invariant, const std::vector<TaskId>& tasks, std::string message);

  std::function<void(TaskId, const std::string&)> on_news = [](TaskId /*task*/, const std::string& /*what*/) {
  };

  [[nodiscard]] const std::optional<Violation>& violation() const { return violation_; }
  [[nodiscard]] Duration age() const { return clock_.now() - began_; }
  [[nodiscard]] Strings lines() const;

 private:
  struct Entry {
    Duration age{};
    std::optional<TaskId> task;
    std::string what;

    [[nodiscard]] std::string line() const;
  };

  const VirtualClock& clock_;
  Time began_;
  std::vector<Entry> entries_;
  std::optional<Violation> violation_;
};

}  // namespace troupe::chaos
