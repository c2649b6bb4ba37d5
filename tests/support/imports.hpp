#pragma once

#include <catch2/catch.hpp>

#include "runtime/formats/task_file.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/importers/job_file.hpp"

namespace troupe {

struct Imported : TaskFile {
  std::string warnings;

  [[nodiscard]] const TaskPlan& plan() const { return resolved.plan; }
  [[nodiscard]] const Role& role(std::size_t place = 0) const { return plan().roles.at(place); }
};

// Of a file named `job`. What --dry-run prints of it must be the same task.
inline Imported imported(const std::string& content) {
  const SubmitContext context{.folder = "/work", .home = "/home/ana"};
  const JobFile file = must(read_job_file(content, "job"));
  const TaskFile task = must(read_task(file.documents.at(0), context));
  const Value printed = must(parse_documents(to_yaml(to_value(task.request)), "again")).at(0);
  CHECK(must(read_task(printed, context)).resolved.plan == task.resolved.plan);
  return {task, join(file.warnings, "\n")};
}

inline std::string refusal_of(const std::string& content) {
  const auto file = read_job_file(content, "job");
  return file ? "it was accepted" : file.error().message;
}

}  // namespace troupe
