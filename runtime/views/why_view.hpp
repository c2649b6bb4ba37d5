#pragma once

#include "runtime/scheduling/wait.hpp"
#include "runtime/views/task_view.hpp"

namespace troupe {

struct RemedyView {
  std::string message;
  Strings options;
  Strings command;
};

struct HolderView {
  TaskId task;
  UserName owner;
  ResourcesView resources;
};

struct StackView {
  ReplicaIndex replica;
  Strings lines;
};

struct WhyView {
  std::string stage;
  std::optional<std::string> reason;
  std::string message;
  std::vector<RemedyView> remedies;
  std::optional<std::uint32_t> queue_position;
  std::optional<Time> estimated_start;
  std::optional<ReplicaIndex> replica;
  std::optional<NodeName> node;
  Strings last_lines;
  std::vector<HolderView> holders;
  std::vector<StackView> stacks;
};

const Fields& table(const RemedyView* type);
const Fields& table(const HolderView* type);
const Fields& table(const StackView* type);
const Fields& table(const WhyView* type);

// `wait` is the pool's present word on a queued task. Without it, the task's record speaks.
WhyView why_of(const Task& task, const std::optional<Wait>& wait);

}  // namespace troupe
