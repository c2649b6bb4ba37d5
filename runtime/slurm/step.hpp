#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/result.hpp"
#include "runtime/base/text.hpp"

// What `srun` does inside a batch script.
namespace troupe {

using Variables = std::map<std::string, std::string>;

struct StepProcess {
  std::size_t node = 0;
  Variables own;
};

struct JobStep {
  Strings argv;
  Variables env;  // What all its processes have.
  std::vector<StepProcess> processes;
  std::int64_t gpus = 0;  // That each needs for itself; with none, it sees all of its node's.
  std::string folder;
  std::string output;  // These three are patterns of file names.
  std::string error;
  std::string input;
  bool append = false;
  bool label = false;
  bool unbuffered = false;
  bool kill_on_bad_exit = false;
  Strings warnings;
};

// `number` counts the job's steps from 0.
Result<JobStep> plan_step(std::span<const std::string> words, const Variables& env, std::size_t number);

// What `srun` sent, with a node's own variables in place of the first node's.
Variables on_this_node(Variables sent, const Variables& own);

}  // namespace troupe
