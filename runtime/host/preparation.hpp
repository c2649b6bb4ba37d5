#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/host/supplier.hpp"
#include "runtime/model/preparation.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

struct HostOptions {
  Path runs;     // Each run has a folder in it.
  Path logs;     // If empty, a run's log is in its own folder, and goes with that.
  Path scratch;  // If empty, the run's folder, or /var/tmp for a user who cannot reach that.
  bool shared_account = false;
  Path cache;  // Of images and uploads.
  std::shared_ptr<Supplier> supplier = std::make_shared<Supplier>();

  [[nodiscard]] Path open_scratch() const { return scratch.empty() ? "/var/tmp" : scratch; }
};

// What a run's slow steps share with the thread that will launch it.
struct Workbench {
  std::atomic<bool> called_off = false;
  std::mutex mutex;
  std::vector<Fd> image_holds;
};

// The steps that wait for the user database, a file system or the network.
Result<Prepared> take_step(const PreparationStep& step, const RunFolder& folder, const HostOptions& options,
                           Workbench& bench);

Result<> remove_run(const RunFolder& folder);

}  // namespace troupe
