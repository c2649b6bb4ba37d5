#pragma once

#include "runtime/formats/task_request.hpp"

namespace troupe {

struct TaskFile {
  TaskRequest request;
  ResolvedTask resolved;
  Strings unsupported;  // The places of what this version cannot do.
};

struct SubmitContext {
  std::string folder;  // For a missing or relative `workdir`.
  std::string home;    // For a `workdir` under `~`.
};

// Reads, checks and resolves one document. The request comes back with its name and workdir filled in.
Result<TaskFile> read_task(const Value& document, const SubmitContext& context);

// Running the task without what it asks for would be running another task.
Result<> require_supported(const TaskFile& file);

}  // namespace troupe
