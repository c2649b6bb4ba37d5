#include "runtime/lifecycle/timeline.hpp"

#include <ranges>

namespace troupe {

namespace {

bool between_attempts(const Task& task) {
  return !task.attempts.empty() && task.live_attempt() == nullptr && !is_final(task.state.status);
}

}  // namespace

std::vector<StageSpan> timeline(const Task& task) {
  const TaskState& state = task.state;
  const Attempt* first = task.attempts.empty() ? nullptr : &task.attempts.front();
  const Attempt* last = task.attempts.empty() ? nullptr : &task.attempts.back();
  std::vector<StageSpan> spans{
      {.stage = Stage::Submission, .started_at = state.created_at},
      {.stage = Stage::Queuing, .started_at = state.created_at},
      {.stage = Stage::Preparation,
       .started_at = first != nullptr ? std::optional(first->placed_at) : std::nullopt},
      {.stage = Stage::Running, .started_at = state.started_at},
      {.stage = Stage::Completion,
       .started_at = last != nullptr && last->ending_at && !between_attempts(task) ? last->ending_at
                                                                                   : state.finished_at}};
  // Each stage ends where the next one that was reached begins.
  std::optional<Time> next = state.finished_at;
  for (StageSpan& span : std::views::reverse(spans)) {
    if (!span.started_at) continue;
    span.finished_at = next && *next < *span.started_at ? span.started_at : next;
    next = span.started_at;
  }
  return spans;
}

Stage current_stage(const Task& task) {
  if (between_attempts(task)) return Stage::Queuing;
  if (const Attempt* live = task.live_attempt(); live != nullptr && !live->started_at && !live->ending_at) {
    return Stage::Preparation;
  }
  Stage stage = Stage::Submission;
  for (const StageSpan& span : timeline(task)) {
    if (span.started_at) stage = span.stage;
  }
  return stage;
}

}  // namespace troupe
