#pragma once

#include "runtime/machine/nvml.hpp"
#include "runtime/model/resources.hpp"
#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Where this process may make groups for its runs. An empty path is a limit that it cannot enforce.
struct CgroupTree {
  Path cpu;  // These three are of version 1.
  Path memory;
  Path devices;
  Path unified;
  Path counting;        // Of version 2 too, also on a machine that has its limits in version 1.
  Strings controllers;  // That the unified one hands down; `devices` if programs can be attached there.

  [[nodiscard]] Strings unenforced(bool has_cards) const;
};

// `root` is where /proc and /sys are found. On version 2 it may move this process into a group below its own.
CgroupTree find_cgroups(const Path& root);
// What that would find. It changes nothing.
CgroupTree foresee_cgroups(const Path& root);

// Found once, before the process has any child.
const CgroupTree& own_cgroups();

// Where a run's packets can be counted. Empty if nowhere.
Path counting_group(const CgroupTree& tree, const std::string& name);

// `denied` has the numbers of character devices.
Confinement plan_confinement(const CgroupTree& tree, const std::string& name, const Resources& share,
                             const std::vector<std::uint64_t>& denied);

}  // namespace troupe
