#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/base/quantity.hpp"
#include "runtime/base/text.hpp"
#include "runtime/base/time.hpp"

// What a Slurm job has been given on one of its nodes, and when an agent must be gone from there.
namespace troupe {

struct Term {
  Time start;
  std::optional<Time> end;  // None without a time limit.
};

struct Allocation {
  std::string job;
  std::string node;   // Empty in the shell of `salloc`, which is on none of the job's nodes.
  bool first = true;  // Of the step's processes on this node.
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
  Strings gpus;                // Numbers or UUIDs.
  std::size_t bound_away = 0;  // GPUs of the node that only the step's other processes see.
  std::optional<Term> term;    // Slurm tells it from version 23.02.
};

// An unset variable is empty.
using VariableOf = std::function<std::string(const char*)>;

// None outside a job, and in a task of Troupe's, whose SLURM_* variables are Troupe's own.
Result<std::optional<Allocation>> read_allocation(const VariableOf& variable, Time now);

inline constexpr const char* squeue_format = "%A %S %e";
// From lines in that format, with times in seconds since 1970. An array's id lists its other members too.
std::optional<Term> read_term(std::string_view listing, const std::string& job);

// The steps by which a node is gone before Slurm kills what is left.
struct Farewell {
  Time evict;    // The controller ends its tasks.
  Time stop;     // The agent does so itself, in case the controller cannot be reached.
  Time kill;     // Whatever their grace.
  Time give_up;  // It waits no longer to be removed.
};

std::optional<Farewell> farewell_for(const Term& term);
// After Slurm's SIGTERM. It is no later than the `planned` one.
Farewell farewell_at_once(const std::optional<Farewell>& planned, Time now);

}  // namespace troupe
