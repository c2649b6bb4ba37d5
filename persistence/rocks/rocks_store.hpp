#pragma once

#include <memory>

#include "runtime/ports/store.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Creates the store if the folder has none. Destroying it finishes the writes that are under way.
Result<std::unique_ptr<Store>> open_rocks_store(const Path& folder);

}  // namespace troupe
