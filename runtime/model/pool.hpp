#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/model/plan.hpp"

namespace troupe {

// A pool's rules. docs/cluster-file.md is the manual.

// What is left out has no limit.
struct Quota {
  std::optional<Gpus> gpus;
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
  friend bool operator==(const Quota&, const Quota&) = default;

  // The first resource that `wanted` asks for and does not find beside what is `used`.
  [[nodiscard]] std::optional<Resource> short_of(const Resources& used, const Resources& wanted) const {
    if (gpus && wanted.gpus && used.gpus + wanted.gpus > *gpus) return Resource::Gpu;
    if (cpus && wanted.cpus && used.cpus + wanted.cpus > *cpus) return Resource::Cpu;
    if (memory && wanted.memory && used.memory + wanted.memory > *memory) return Resource::Memory;
    return std::nullopt;
  }
  [[nodiscard]] Resources amounts() const {
    return {.gpus = gpus.value_or(Gpus{}), .cpus = cpus.value_or(Cpus{}), .memory = memory.value_or(Bytes{})};
  }
};

// What a pool allows one user or project. What is left out is as for everyone.
struct Allowance : Quota {
  std::optional<Priority> max_priority;
  std::vector<TaskClass> classes;
  friend bool operator==(const Allowance&, const Allowance&) = default;
};

// A spec as a pool lists it.
struct PoolSpec : Quota {
  std::string name;
  Choices gpu_model;
  friend bool operator==(const PoolSpec&, const PoolSpec&) = default;

  [[nodiscard]] Spec spec() const;
};

enum class Preemption : std::uint8_t { Spot, Priority, None };
constexpr auto names(Preemption /*tag*/) { return name_list("spot", "priority", "none"); }

enum class PoolAccess : std::uint8_t { Open, Listed };
constexpr auto names(PoolAccess /*tag*/) { return name_list("open", "listed"); }

struct Pool {
  PoolName name;
  bool paused = false;
  PoolAccess access = PoolAccess::Open;
  Quota quota;
  Quota user_quota;
  std::map<std::string, Allowance> users;
  std::map<std::string, Allowance> projects;
  std::optional<Priority> max_priority;
  std::vector<TaskClass> classes;  // All, if empty.
  Preemption preemption = Preemption::Spot;
  std::optional<Duration> default_time_limit;
  std::optional<Duration> max_time_limit;
  std::vector<WorkloadType> types;  // All, if empty.
  std::optional<std::uint32_t> max_replicas;
  Duration spot_protection{};
  std::vector<PoolSpec> specs;
  friend bool operator==(const Pool&, const Pool&) = default;

  [[nodiscard]] Quota quota_of(const UserName& user) const;
  [[nodiscard]] Quota quota_of_project(const std::string& project) const;
};

struct Project {
  std::string name;
  std::vector<UserName> members;
  std::vector<UserName> admins;  // They are members too.
  bool added = false;            // By a command, and not by the cluster file.
  friend bool operator==(const Project&, const Project&) = default;

  [[nodiscard]] bool has(const UserName& user) const;
};

}  // namespace troupe
