#pragma once

#include "runtime/formats/task_request.hpp"

namespace troupe {

struct TaskFile {
  TaskRequest request;
  ResolvedTask resolved;
};

struct SubmitContext {
  std::string folder;  // For a missing or relative `workdir`.
  std::string home;    // For a `workdir` under `~`.
};

// Reads, checks and resolves one document. The request comes back with its name and workdir filled in.
Result<TaskFile> read_task(const Value& document, const SubmitContext& context);

}  // namespace troupe
