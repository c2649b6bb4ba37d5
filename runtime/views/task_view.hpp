#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/lifecycle/timeline.hpp"
#include "runtime/model/task.hpp"

// A task as the API shows it. Codes that later versions will add to, such as reasons, are plain text.
#include "runtime/views/surroundings_view.hpp"

namespace troupe {

struct ResourcesView {
  Gpus gpus;
  Cpus cpus;
  std::optional<Bytes> memory;
  std::optional<Bytes> storage;

  [[nodiscard]] Resources resources() const {
    return {.gpus = gpus, .cpus = cpus, .memory = memory.value_or(Bytes{})};
  }
};

struct RoleView {
  std::uint32_t replicas = 0;
  ResourcesView resources;
};

struct ReplicaView {
  ReplicaIndex index;
  std::string role;
  ReplicaStatus status = ReplicaStatus::Pending;
  bool ready = false;
  std::optional<std::string> reason;
  std::string message;
  std::optional<NodeName> node;
  std::vector<GpuId> gpus;
  std::optional<Pid> pid;
  std::optional<std::int32_t> exit_code;
  std::optional<std::string> address;
  std::map<std::string, Port> ports;
  std::uint32_t restarts = 0;
  std::optional<StorageView> storage;
};

TROUPE_FORM(double);

struct ProgressView {
  std::optional<std::uint64_t> first_step;
  std::optional<std::uint64_t> step;
  std::optional<double> loss;
  std::optional<Time> progress_at;
  std::optional<Time> checkpoint_at;
};

struct AttemptView {
  AttemptNumber number;
  AttemptKind kind = AttemptKind::Initial;
  std::vector<NodeName> nodes;
  std::optional<std::string> reason;
  std::optional<ReplicaIndex> replica;
  std::optional<NodeName> node;
  std::string message;
  std::optional<std::int32_t> exit_code;
  Time placed_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  PoolName pool;
  std::optional<std::string> spec;
  std::optional<TaskId> preempted_by;
  ProgressView progress;
  std::optional<std::string> cause;
  std::vector<NodeName> faulty_nodes;
  std::optional<Duration> time_lost;
  std::optional<std::uint64_t> resumed_from_step;
};

struct BudgetView {
  std::uint32_t restarts = 0;
  std::uint32_t resubmits = 0;
};

struct RelativeView {
  TaskId task;
  std::string relation;
  Status status = Status::Pending;
};

struct ArrayView {
  TaskId id;
  std::string range;
  std::optional<std::uint32_t> index;
};

struct MemberView {
  TaskId id;
  std::uint32_t index = 0;
  Status status = Status::Pending;
  std::optional<std::string> reason;
  std::optional<std::int32_t> exit_code;
};

struct ConfigurationView {
  Named<Command> commands;
  std::string workdir;
  StringMap env;
  Duration grace{};
  std::vector<NodeName> exclude;
  Named<Strings> gpu_models;
  std::uint32_t restarts = 0;
  std::uint32_t resubmits = 0;
  Strings specs;
  std::vector<PoolName> fallback_pools;
  std::string network_group;
  std::optional<std::string> output;
  std::optional<std::string> progress_pattern;
  std::optional<Duration> hang_timeout;
  std::vector<std::uint8_t> fail_fast_exit_codes;
  Strings fail_fast_patterns;
  std::optional<std::string> image;
  std::optional<std::string> image_digest;
  std::optional<std::string> upload;
  Strings secrets;
  std::vector<MountView> mounts;
  std::map<std::string, Port> ports;
  std::optional<HealthCheckView> health_check;
  std::optional<Duration> debug_hold;
  std::optional<std::string> metrics;
  std::vector<NodeName> nodes;
  bool spread = false;
  bool exclusive = false;
  Named<std::string> role_images;
  Named<Strings> args;
  Named<StringMap> role_env;
  Named<Strings> init;
  Strings files;
};

struct TaskView {
  TaskId id;
  std::string name;
  UserName owner;
  std::optional<std::string> project;
  WorkloadType type = WorkloadType::Command;
  Status status = Status::Pending;
  std::optional<std::string> substatus;
  std::optional<std::string> reason;
  std::string message;
  std::optional<std::int32_t> exit_code;
  std::vector<Status> reached;
  PoolName pool;
  std::optional<PoolName> actual_pool;
  std::optional<std::string> spec;
  Priority priority = Priority::Medium;
  TaskClass task_class = TaskClass::Standard;
  StringMap labels;
  Visibility visibility = Visibility::Private;
  std::vector<UserName> shared_with;
  ResourcesView resources;
  std::uint32_t replica_count = 0;
  std::optional<Duration> time_limit;
  Named<RoleView> roles;
  Time created_at;
  Time updated_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  std::optional<ProgressView> progress;
  std::optional<BudgetView> budget_left;
  std::optional<std::vector<RelativeView>> related;
  std::optional<ConfigurationView> configuration;
  std::optional<std::vector<StageSpan>> timeline;
  std::optional<std::vector<ReplicaView>> replicas;
  std::optional<std::vector<AttemptView>> attempts;
  std::optional<Strings> warnings;
  std::optional<Strings> actions;
  std::optional<ArrayView> array;
  std::optional<std::vector<MemberView>> members;
  std::optional<std::vector<Dependency>> after;
};

const Fields& table(const ResourcesView* type);
const Fields& table(const RoleView* type);
const Fields& table(const ReplicaView* type);
const Fields& table(const ProgressView* type);
const Fields& table(const BudgetView* type);
const Fields& table(const RelativeView* type);
const Fields& table(const ArrayView* type);
const Fields& table(const MemberView* type);
const Fields& table(const Dependency* type);
const Fields& table(const AttemptView* type);
const Fields& table(const ConfigurationView* type);
const Fields& table(const StageSpan* type);
const Fields& table(const TaskView* type);
const Fields& table(const Event* type);

ResourcesView view_of(const Resources& resources);
// For lists: without configuration, timeline, replicas and attempts.
TaskView summary_of(const TaskState& state, const TaskPlan& submitted);
TaskView view_of(const Task& task);
// Adds each replica's latest reading, or its last.
void add_storage(TaskView& view, const Task& task, const Board& board, Time now);

// For a task that was not submitted: without id, status and times.
Value preview_of(const ResolvedTask& resolved, const UserName& owner);

// Null for Reason::None.
std::optional<std::string> code_of(Reason reason);

}  // namespace troupe
