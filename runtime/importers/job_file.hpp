#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/formats/value.hpp"

namespace troupe {

struct JobFile {
  std::vector<Value> documents;  // Task files, with the positions of what they were made from.
  Strings warnings;              // Each names a line.
};

// Reads a task file, Kubernetes manifests or an sbatch script. docs/from-kubeflow.md and docs/from-slurm.md
// are the manuals. `overridden` are the keys of a task file that options will replace, whatever the file
// says.
Result<JobFile> read_job_file(std::string_view content, const std::string& source,
                              const Strings& overridden = {});

}  // namespace troupe
