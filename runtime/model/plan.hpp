#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/command.hpp"
#include "runtime/model/mount.hpp"
#include "runtime/model/progress.hpp"
#include "runtime/model/resources.hpp"
#include "runtime/model/succession.hpp"

namespace troupe {

using StringMap = std::map<std::string, std::string>;

enum class WorkloadType : std::uint8_t { Command, Pytorch, Tensorflow, Jax, Mpi, Ray, Service, Slurm };
constexpr auto names(WorkloadType /*tag*/) {
  return name_list("command", "pytorch", "tensorflow", "jax", "mpi", "ray", "service", "slurm");
}

enum class Priority : std::uint8_t { Low, Medium, High };
constexpr auto names(Priority /*tag*/) { return name_list("low", "medium", "high"); }

enum class TaskClass : std::uint8_t { Guaranteed, Standard, Spot, Idle };
constexpr auto names(TaskClass /*tag*/) { return name_list("guaranteed", "standard", "spot", "idle"); }

enum class Visibility : std::uint8_t { Private, Project };
constexpr auto names(Visibility /*tag*/) { return name_list("private", "project"); }

constexpr bool counts_toward_quota(TaskClass task_class) { return task_class <= TaskClass::Standard; }

// A list that may be written as one value, or as one text with commas.
struct Choices {
  Strings each;
  friend bool operator==(const Choices&, const Choices&) = default;
};

// What a role or an init step has in place of the task's own. An empty part changes nothing.
struct Variation {
  std::string image;
  Strings args;  // For the image's entry point, or for a batch script.
  std::string workdir;
  StringMap env;
  friend bool operator==(const Variation&, const Variation&) = default;
};

// A container that runs to its end before a replica's command.
struct InitStep {
  std::string name;
  Command command;
  Variation own;
  friend bool operator==(const InitStep&, const InitStep&) = default;
};

struct Role {
  std::string name;
  std::uint32_t replicas = 1;
  Resources resources;
  Strings gpu_models;  // Any, if empty.
  Command command;
  bool from_spec = false;        // Its size and models are those of whichever candidate spec is placed.
  std::optional<NodeName> node;  // A probe's roles each run on one given node, ready or not.
  Bytes storage;                 // Its quota of ephemeral storage; none is no limit.
  std::uint32_t slots = 0;       // Processes that a launcher starts in each replica; 0 is one for each GPU.
  Variation own;
  std::vector<InitStep> init;
  friend bool operator==(const Role&, const Role&) = default;
};

// A named replica size.
struct Spec {
  std::string name;
  Resources resources;
  Strings gpu_models;
  friend bool operator==(const Spec&, const Spec&) = default;
};

// With neither part, a gang gets the tightest network group that has room for it.
struct NetworkNeed {
  bool one_group = false;
  std::string within;  // A group, with those under it.
  friend bool operator==(const NetworkNeed&, const NetworkNeed&) = default;
};

// Which nodes a gang takes, and how much of them.
struct Footprint {
  std::vector<NodeName> nodes;  // Any, if empty.
  bool spread = false;          // No two replicas share a node.
  bool exclusive = false;       // Each has a whole node: the task's specs are the sizes of its pool's.
  friend bool operator==(const Footprint&, const Footprint&) = default;
};

// What a batch script asks for that has no meaning outside Slurm's conventions. 0 and empty are unset.
struct SlurmJob {
  std::uint32_t tasks = 0;
  std::uint32_t cpus_per_task = 0;
  std::uint32_t gpus_per_task = 0;
  std::string output;  // These three are patterns of file names.
  std::string error;
  std::string input;
  bool append = false;
  std::uint8_t signal = 0;
  Duration signal_before{};
  bool signal_shell = false;  // The signal is for the script, and not for what `srun` runs.
  friend bool operator==(const SlurmJob&, const SlurmJob&) = default;
};

// How often a failed gang is tried again.
struct Recovery {
  std::uint32_t restarts = 0;             // In place.
  std::uint32_t resubmits = 0;            // Placed anew.
  bool enabled = false;                   // Even with no budget, it is requeued after an eviction.
  std::vector<std::uint8_t> fatal_codes;  // `fail_fast`, with the patterns.
  Strings fatal_patterns;
  bool spares_hangs = false;  // A hang is only reported.

  friend bool operator==(const Recovery&, const Recovery&) = default;
};

// What a replica gets besides its command and its variables.
struct Surroundings {
  std::string image;
  std::string upload;  // The digest of its archive.
  Strings secrets;
  std::vector<Mount> mounts;
  std::map<std::string, Port> ports;  // 0 picks a free one.
  std::optional<HealthCheck> health_check;
  StringMap files;  // To create inside the image, by path.

  friend bool operator==(const Surroundings&, const Surroundings&) = default;
};

// What to run, with every default filled in. It never changes, so tasks with equal plans share one.
struct TaskPlan {
  WorkloadType type = WorkloadType::Command;
  std::vector<Role> roles;  // In the order of their ranks.
  PoolName pool;
  std::string project;
  TaskClass task_class = TaskClass::Standard;
  std::vector<NodeName> exclude;
  std::string workdir;  // If it is relative, within the upload, or else the image's own.
  StringMap env;
  StringMap inherited_env;  // Private: never shown.
  Duration grace{};
  Recovery recovery;
  std::vector<Spec> specs;  // Candidates, in order of preference. The roles have the first one's size.
  std::vector<PoolName> fallback_pools;
  NetworkNeed network;
  std::optional<TaskId> inside;  // A probe that runs in the room which this task holds.
  Monitoring monitoring;
  bool debug = false;  // It holds another task's resources, with a command that only sleeps.
  std::vector<NodeName> preferred_nodes;
  Surroundings surroundings;
  Duration debug_hold{};  // How long a Ray cluster outlasts its job.
  std::string array;      // Its range, which its members share.
  Footprint footprint;
  std::string decider;  // The role whose end is the task's, in place of what its type says.
  SlurmJob slurm;
  friend bool operator==(const TaskPlan&, const TaskPlan&) = default;

  [[nodiscard]] std::uint32_t replica_count() const;
  [[nodiscard]] const Role& role_of(ReplicaIndex replica) const;
  // The first replica of one of its own roles.
  [[nodiscard]] ReplicaIndex first_of(const Role& role) const;
  [[nodiscard]] const Role& largest_role() const;
  // Whether its replicas are restarted singly, and never finish.
  [[nodiscard]] bool is_service() const { return type == WorkloadType::Service && !debug; }
  [[nodiscard]] Resources total() const;
  [[nodiscard]] bool is_probe() const { return !roles.empty() && roles.front().node; }
  // With the size of the candidate of this name, if it has one.
  [[nodiscard]] TaskPlan sized_as(const std::string& spec) const;
  // Its own, and then those that it falls back to.
  [[nodiscard]] std::vector<PoolName> pools() const;
  [[nodiscard]] TaskClass class_in(const PoolName& where) const {
    return where == pool ? task_class : TaskClass::Idle;
  }
};

using SharedPlan = std::shared_ptr<const TaskPlan>;

// What a task's owner chooses besides the plan. These differ between tasks of one plan, and may change.
struct TaskSettings {
  std::string name;
  Priority priority = Priority::Medium;
  std::optional<Duration> time_limit;
  StringMap labels;
  Visibility visibility = Visibility::Private;
  std::vector<UserName> shared;  // In order.
  friend bool operator==(const TaskSettings&, const TaskSettings&) = default;
};

struct ResolvedTask {
  TaskSettings settings;
  TaskPlan plan;
  std::optional<TaskId> parent;
  bool cloned = false;
  bool held = false;
  std::vector<Prerequisite> after;
  std::optional<ArrayPlace> member;  // It repeats one member alone.
};

}  // namespace troupe
