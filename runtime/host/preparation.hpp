#pragma once

#include "runtime/model/preparation.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

struct HostOptions {
  Path runs;     // Each run has a folder in it.
  Path logs;     // If empty, a run's log is in its own folder, and goes with that.
  Path scratch;  // If empty, the run's folder, or /var/tmp for a user who cannot reach that.
  bool shared_account = false;
};

// The steps that wait for the user database or a file system.
Result<Prepared> take_step(const PreparationStep& step, const RunFolder& folder, const HostOptions& options);

Result<> remove_run(const RunFolder& folder);

}  // namespace troupe
