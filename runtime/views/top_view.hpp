#pragma once

#include "runtime/monitoring/waste.hpp"
#include "runtime/views/metrics_view.hpp"

namespace troupe {

enum class Statistic : std::uint8_t { Average, Minimum, Maximum };
constexpr auto names(Statistic /*tag*/) { return name_list("average", "minimum", "maximum"); }

// Those up to Wasted are numbers, and begin with the greatest.
enum class LiveOrder : std::uint8_t {
  Created,
  Id,
  Replicas,
  Gpus,
  Cpus,
  GpuUtilisation,
  GpuMemory,
  Cpu,
  Memory,
  Wasted,
  Name,
  Owner,
  Pool,
  Status,
  Type,
  Spec
};
constexpr auto names(LiveOrder /*tag*/) {
  return name_list("created", "id", "replicas", "gpus", "cpus", "gpu_utilisation", "gpu_memory", "cpu",
                   "memory", "wasted", "name", "owner", "pool", "status", "type", "spec");
}

struct LiveQuery {
  std::vector<Status> status;
  std::optional<PoolName> pool;
  std::optional<UserName> user;
  std::optional<WorkloadType> type;
  std::optional<std::string> spec;
  std::optional<std::string> name;
  Duration range = 10min;
  Statistic statistic = Statistic::Average;
  bool low = false;
  std::uint32_t low_below = 30;
  Duration low_for = 10min;
  LiveOrder sort = LiveOrder::Created;
  bool reverse = false;
  std::uint32_t limit = 1000;
  std::optional<std::string> cursor;
};

struct LowUseView {
  Measure wasted_gpu_hours;
  std::optional<Waste> cause;
  std::optional<std::string> message;
};

// What every user may know of any live task. The rest is null unless the caller may see it.
struct LiveTaskView {
  TaskId id;
  UserName owner;
  PoolName pool;
  Status status = Status::Pending;
  std::uint32_t replica_count = 0;
  ResourcesView resources;
  std::optional<Measure> gpu_utilisation;
  std::optional<Measure> gpu_memory;
  std::optional<Measure> cpu;
  std::optional<Measure> memory;
  std::optional<LowUseView> low;
  std::optional<std::string> name;
  std::optional<WorkloadType> type;
  std::optional<std::string> spec;
  std::optional<Time> created_at;
  Strings actions;
};

const Fields& table(const LiveQuery* type);
const Fields& table(const LowUseView* type);
const Fields& table(const LiveTaskView* type);

// Without its use.
LiveTaskView live_view_of(const TaskState& state, const TaskPlan& plan, bool visible);
void add_use(LiveTaskView& view, const Curves& curves, Statistic statistic);

// A task's place in a list: lower comes first, unless the list is reversed.
struct LiveRank {
  double number = 0;
  std::string word;
  std::int64_t id = 0;

  friend auto operator<=>(const LiveRank&, const LiveRank&) = default;
};

LiveRank rank_of(const LiveTaskView& task, LiveOrder order);

}  // namespace troupe
