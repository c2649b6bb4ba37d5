#include "runtime/host/confinement.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/machine/cgroup_tree.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/sandbox/cgroups.hpp"

namespace troupe {

namespace {

// Several clusters may share a machine.
std::string group_name(const RunFolder& folder) {
  return text("{}-{:x}", folder.path().filename().string(), std::hash<std::string>{}(folder.path()));
}

// The group is made here, and not by the shim, so that it counts from the first packet.
void count_packets(const RunFolder& folder, Confinement& confinement) {
  const Cgroup group{.folder = counting_group(own_cgroups(), group_name(folder))};
  const Confinement alone{.groups = {group}};
  if (group.folder.empty() || geteuid() != 0 || !make_groups(alone)) return;
  if (!PacketCounter::attach(group.folder)) {
    remove_groups(alone);
  } else if (std::ranges::count(confinement.groups, group.folder, &Cgroup::folder) == 0) {
    confinement.groups.push_back(group);
  }
}

}  // namespace

void confine(const PreparationStep& step, const RunFolder& folder, Prepared& prepared) {
  std::vector<std::uint64_t> denied;
  std::vector<GpuId> hidden;
  for (const CardFacts& facts : find_cards()) {
    struct stat device{};
    if (std::ranges::count(step.gpus, facts.card.id) != 0 || !facts.minor ||
        stat(text("/dev/nvidia{}", *facts.minor).c_str(), &device) != 0 || !S_ISCHR(device.st_mode)) {
      continue;
    }
    denied.push_back(device.st_rdev);
    hidden.push_back(facts.card.id);
  }
  prepared.confinement = plan_confinement(own_cgroups(), group_name(folder), step.resources, denied);
  count_packets(folder, prepared.confinement);
  if (prepared.confinement.denied_devices.empty()) return;
  // CUDA counts only the cards that it can open.
  std::vector<GpuId>& visible = prepared.visible_gpus.emplace();
  for (const GpuId gpu : step.gpus) {
    visible.push_back(
        {gpu.value - static_cast<std::uint32_t>(std::ranges::lower_bound(hidden, gpu) - hidden.begin())});
  }
}

std::optional<PacketCounter> packet_counter_of(const RunFolder& folder) {
  return PacketCounter::find(counting_group(own_cgroups(), group_name(folder)));
}

void release_groups(const RunFolder& folder) {
  remove_groups(plan_confinement(own_cgroups(), group_name(folder), {}, {makedev(0, 0)}));
  remove_groups({.groups = {{.folder = counting_group(own_cgroups(), group_name(folder))}}});
}

}  // namespace troupe
