#pragma once

#include "runtime/lifecycle/task_editor.hpp"
#include "runtime/model/protocol.hpp"

namespace troupe {

// Takes in what a node says of one replica. Reports can come late or twice, so a replica only moves forward.
void take_news(TaskEditor& editor, const Observation& seen);

}  // namespace troupe
