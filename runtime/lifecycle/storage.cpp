#include "runtime/lifecycle/storage.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {

void judge_storage(TaskEditor& editor, const Replica& replica, const StorageUse& use) {
  const Task& task = editor.task();
  if (task.attempts.back().ending_at || replica.process.exit) return;
  Vigil& vigil = editor.vigil();
  if (!use.over_quota.empty() && !std::exchange(vigil.warned_of_volume, true)) {
    editor.record(
        replica, "VolumeQuota",
        text("writes where {}; until that is less, no task starts that writes there", use.over_quota));
  }
  const Bytes quota = task.plan->role_of(replica.index).storage;
  const DiskLevel level = level_of(use, quota);
  if (level == DiskLevel::Normal) return;
  const bool by_quota = quota && level_of({.used = use.used, .disk_size = use.used * 2}, quota) == level;
  const std::string amount =
      by_quota ? text("{} of ephemeral storage, with a quota of {}", use.used, quota)
               : text("{} of ephemeral storage, on a disk with {} left", use.used, use.disk_free);
  const char* advice =
      "Write large files to a volume, which never counts; or ask for more resources.storage.";
  const auto [warning, fresh] = vigil.warned_of_storage.try_emplace(replica.index, use.measured_at);
  if (fresh) {
    editor.record(replica, "StorageWarning",
                  text("uses {}, and is evicted past the limit; write to a volume instead", amount));
  }
  if (level != DiskLevel::Critical || use.measured_at <= warning->second) {
    return;
  }
  editor.end_gang({.reason = Reason::Evicted,
                   .message = text("replica {} on {} was evicted for using {}; write to a volume instead",
                                   replica.index, replica.slot.node, amount),
                   .replica = replica.index,
                   .node = replica.slot.node,
                   .rule = "EphemeralStorage",
                   .advice = advice});
}

std::vector<FolderQuota> folder_quotas(const TaskPlan& plan) {
  std::vector<FolderQuota> all;
  for (const Mount& mount : plan.surroundings.mounts) {
    std::ranges::copy_if(mount.source.quotas, std::back_inserter(all),
                         [&](const FolderQuota& quota) { return std::ranges::count(all, quota) == 0; });
  }
  return all;
}

}  // namespace troupe
