#pragma once

#include "runtime/model/task.hpp"
#include "tools/service/service.hpp"

namespace troupe {

using OpenLog = std::function<std::shared_ptr<Stream>(TaskId)>;

// The logs of an array's members, one after the other.
std::shared_ptr<Stream> array_log(const std::vector<TaskState>& members, OpenLog open, bool json);

}  // namespace troupe
