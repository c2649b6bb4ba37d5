#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/base/result.hpp"
#include "runtime/base/text.hpp"

namespace troupe {

enum class SlurmCommand : std::uint8_t { Sbatch, Srun };

struct SlurmOption {
  std::string name;  // The long one in full, with no dashes.
  std::string value;
};

// Takes one option off the front of `words`, as Slurm's getopt would: short ones may be run together, and
// a long one may be cut short.
Result<std::vector<SlurmOption>> take_slurm_option(std::span<const std::string>& words, SlurmCommand command);

}  // namespace troupe
