#include "runtime/host/storage_use.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <set>

#include "runtime/base/format.hpp"
#include "runtime/posix/disk_use.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

// A file that was deleted keeps its blocks while it is open.
Bytes deleted_but_open(const RunFolder& folder, Pid shim) {
  const std::string annex = std::filesystem::weakly_canonical(folder.annex());
  const bool has_layer = std::filesystem::exists(folder.layer());
  std::set<std::pair<dev_t, ino_t>> seen;
  Bytes total;
  for (const Process& process : descendants(shim.value)) {
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(text("/proc/{}/fd", process.pid), gone), end; entry != end;
         entry.increment(gone)) {
      std::error_code closed;
      const std::string target = std::filesystem::read_symlink(entry->path(), closed);
      if (!target.ends_with(" (deleted)")) continue;
      struct statfs system{};
      const bool own =
          path_below(annex, target) || (has_layer && statfs(entry->path().c_str(), &system) == 0 &&
                                        system.f_type == OVERLAYFS_SUPER_MAGIC);
      struct stat file{};
      if (own && stat(entry->path().c_str(), &file) == 0 && seen.emplace(file.st_dev, file.st_ino).second)
        total += Bytes{file.st_blocks * 512};
    }
  }
  return total;
}

}  // namespace

StorageUse measure_storage(const WatchedRun& subject, const RunFolder& folder, Pid shim) {
  const DiskSpace disk = disk_space(folder.annex()).value_or(DiskSpace{});
  StorageUse use{.measured_at = boot_time(),
                 .used = deleted_but_open(folder, shim),
                 .disk_size = disk.size,
                 .disk_free = disk.free};
  for (const Path& part : {folder.scratch(), folder.upload(), folder.layer()}) use.used += disk_use(part);
  for (const FolderQuota& quota : subject.folder_quotas) {
    if (const auto shared = folder_use(quota.folder, {}); shared && shared->used >= quota.limit) {
      use.over_quota = text("{} holds {}, with a quota of {}", quota.folder, shared->used, quota.limit);
    }
  }
  return use;
}

}  // namespace troupe
