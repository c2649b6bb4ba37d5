#pragma once

#include "runtime/base/result.hpp"
#include "runtime/model/task_row.hpp"

namespace troupe {

// One message of a stream.
std::string encode_rows(const std::vector<TaskRow>& rows);
// Those of the whole messages at the front of `stream`, which are taken off it.
Result<std::vector<TaskRow>> take_rows(std::string& stream);

}  // namespace troupe
