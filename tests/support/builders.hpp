#pragma once

#include <memory>
#include <string>

#include "runtime/formats/task_file.hpp"
#include "runtime/model/node.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// The first document of a file named task.yaml, submitted from /work.
Result<TaskFile> try_task(const std::string& yaml);
ResolvedTask task_from(const std::string& yaml);
// A plan in the default pool, with a command added.
SharedPlan plan_from(const std::string& yaml);

Node make_node(const std::string& name, std::uint32_t gpus, int cpus = 64, int gibibytes = 512);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace troupe
