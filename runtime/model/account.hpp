#pragma once

#include "runtime/base/time.hpp"
#include "runtime/model/resources.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// One attempt, as reports see it.
struct Stint {
  PoolName pool;
  bool idle = false;  // It ran as idle work.
  Gpus gpus;
  Time placed_at;
  std::optional<Time> started_at;
  Time ended_at;
  Time kept_until;  // What it did after this was lost.
  Reason interruption = Reason::None;

  friend bool operator==(const Stint&, const Stint&) = default;
};

// What reports need of a task. It holds no name, and outlives the task.
struct TaskAccount {
  UserName owner;
  std::string project;
  PoolName pool;
  bool idle = false;
  Resources requested;
  Time created_at;
  std::vector<Stint> stints;
  bool finished = true;

  friend bool operator==(const TaskAccount&, const TaskAccount&) = default;
};

}  // namespace troupe
