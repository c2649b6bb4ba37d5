#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/model/plan.hpp"

// A task as it is written. docs/task-file.md is the manual.
namespace troupe {

inline constexpr std::uint32_t most_replicas = 4096;

struct ResourceRequest {
  std::optional<Gpus> gpus;
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
  std::optional<Bytes> storage;
  Choices gpu_model;
};

struct InitRequest {
  std::string name;
  std::optional<std::string> image;
  std::optional<Command> command;
  Strings args;
  std::optional<std::string> workdir;
  StringMap env;
};

struct RoleRequest {
  std::uint32_t replicas = 1;
  ResourceRequest resources;
  std::optional<Command> command;
  Strings args;
  std::optional<std::uint32_t> slots;
  std::optional<std::string> image;
  std::optional<std::string> workdir;
  StringMap env;
  std::vector<InitRequest> init;
};

struct MountRequest {
  std::optional<std::string> volume;
  std::optional<std::string> dataset;
  std::optional<std::string> model;
  std::optional<std::string> scratch;
  std::optional<std::string> subpath;
  std::string path;
  std::optional<Access> access;
  Choices only;
};

struct HealthCheckRequest {
  std::optional<std::string> port;
  std::optional<std::string> path;
  std::optional<Command> command;
  std::optional<Duration> timeout;
};

struct MetricsPageRequest {
  std::optional<std::string> port;
  std::optional<std::string> path;
  std::optional<std::string> requests;
  std::optional<std::string> errors;
  std::optional<std::string> latency;
};

struct SlurmRequest {
  std::optional<std::uint32_t> tasks;
  std::optional<std::uint32_t> cpus_per_task;
  std::optional<std::uint32_t> gpus_per_task;
  std::optional<std::string> output;
  std::optional<std::string> error;
  std::optional<std::string> input;
  std::optional<bool> append;
  std::optional<std::string> signal;
};

struct DependencyRequest {
  std::string task;
  Outcome on = Outcome::Success;
};

struct FailFastRequest {
  std::vector<std::uint8_t> exit_codes;
  Strings patterns;
  std::optional<std::uint8_t> exit_codes_up_to;
};

struct RecoveryRequest {
  std::uint32_t restarts = 3;
  std::uint32_t resubmits = 2;
  std::optional<Duration> hang_timeout;
  std::optional<FailFastRequest> fail_fast;
  std::optional<bool> recover_hangs;
};

// Written as `true`, `false` or a mapping.
struct FaultTolerance {
  std::optional<RecoveryRequest> settings;
};
TROUPE_FORM(FaultTolerance);

struct TaskRequest {
  std::optional<std::string> name;
  WorkloadType type = WorkloadType::Command;
  std::optional<Command> command;
  std::optional<std::uint32_t> replicas;
  Named<RoleRequest> roles;
  ResourceRequest resources;
  std::optional<PoolName> pool;
  std::optional<std::string> project;
  Priority priority = Priority::Medium;
  TaskClass task_class = TaskClass::Standard;
  std::optional<Duration> time_limit;
  Duration grace = 30s;
  Choices exclude;
  std::optional<std::string> workdir;
  StringMap env;
  bool inherit_env = true;
  StringMap inherited_env;
  StringMap labels;
  Visibility visibility = Visibility::Private;

  Choices spec;
  Choices fallback_pools;
  std::optional<std::string> network_group;
  std::optional<std::string> image;
  std::optional<std::string> upload;
  Choices secrets;
  std::vector<MountRequest> mounts;
  std::optional<std::string> output;
  std::optional<std::string> progress_pattern;
  std::map<std::string, std::uint16_t> ports;
  std::optional<HealthCheckRequest> health_check;
  std::optional<MetricsPageRequest> metrics;
  std::optional<bool> debug;
  std::optional<Duration> debug_hold;
  std::optional<std::string> array;
  std::vector<DependencyRequest> after;
  FaultTolerance fault_tolerance;
  std::optional<bool> singleton;
  std::optional<bool> hold;
  Choices nodes;
  std::optional<bool> spread;
  std::optional<bool> exclusive;
  std::optional<std::string> decider;
  std::optional<std::uint32_t> slots;
  Strings args;
  std::vector<InitRequest> init;
  StringMap files;
  std::optional<SlurmRequest> slurm;
};

const Fields& table(const ResourceRequest* type);
const Fields& table(const InitRequest* type);
const Fields& table(const SlurmRequest* type);
const Fields& table(const RoleRequest* type);
const Fields& table(const MountRequest* type);
const Fields& table(const HealthCheckRequest* type);
const Fields& table(const MetricsPageRequest* type);
const Fields& table(const DependencyRequest* type);
const Fields& table(const FailFastRequest* type);
const Fields& table(const RecoveryRequest* type);
const Fields& table(const TaskRequest* type);

}  // namespace troupe
