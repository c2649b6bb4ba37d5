#pragma once

#include "persistence/records/restoration.hpp"
#include "persistence/records/verification.hpp"
#include "persistence/rocks/rocks_store.hpp"

namespace troupe {

// A backup is a folder with a home's store, keys and logs, and a manifest that is written last. Each of
// these blocks, and throws Failure.

// Refuses a store that is corrupt or of a newer version, and leaves it as it is.
void check_store(const Path& folder);

// `folder` must be missing or empty.
void take_backup(DiskStore& store, const Path& home, const Path& folder);

// The caller holds the lock of `home`, which must have no store.
Restoration restore_backup(const Path& folder, const Path& home);

// These read every block. The home must not be running.
Verification verify_home(const Path& folder);
Verification verify_backup(const Path& folder);

}  // namespace troupe
