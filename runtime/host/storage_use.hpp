#pragma once

#include "runtime/model/reading.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

// All but the log, which the caller knows. It may block.
StorageUse measure_storage(const WatchedRun& subject, const RunFolder& folder, Pid shim);

}  // namespace troupe
