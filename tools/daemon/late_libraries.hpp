#pragma once

#include "runtime/base/text.hpp"

namespace troupe {

// Loading CAF, which has no static archive, would take half of a short command's time, so the executable does
// not name it. A command that runs actors calls this before it does anything else, and starts again with the
// same `words` and the library preloaded. With `busy`, it also gets jemalloc if the machine has it. It throws
// Failure.
void load_late_libraries(const Strings& words, bool busy);

bool has_jemalloc();
// Loads CAF, as only a process that then ends should. It throws Failure with the library's name.
void try_actor_library();

}  // namespace troupe
