#pragma once

#include "runtime/model/condition.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Empty if there is no such folder.
std::optional<DiskSpace> disk_space(const Path& folder);

// The blocks of all that is under the folder on its file system, each file once. It follows no link.
Bytes disk_use(const Path& folder);

struct FolderUse {
  Bytes used;
  DiskSpace disk;
  Time measured_at;
};

// For shared folders, which may be huge or dead. It waits up to `patience` for a new measurement, and else
// gives the last one. Any thread may call it.
std::optional<FolderUse> folder_use(const Path& folder, Duration patience);

}  // namespace troupe
