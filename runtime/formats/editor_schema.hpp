#pragma once

#include "runtime/formats/value.hpp"

// JSON Schemas (draft 7) of the files that people write. They accept all that the reader does, such as null
// keys and quoted numbers, so an editor marks only what is surely wrong.
namespace troupe {

Value task_file_schema();
Value cluster_file_schema();

}  // namespace troupe
