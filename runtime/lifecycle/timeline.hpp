#pragma once

#include <optional>
#include <vector>

#include "runtime/model/task.hpp"

namespace troupe {

// A stage that was never reached has no times; the current one has no end.
struct StageSpan {
  Stage stage = Stage::Submission;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
};

std::vector<StageSpan> timeline(const Task& task);

Stage current_stage(const Task& task);

}  // namespace troupe
