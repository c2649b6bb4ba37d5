#include "runtime/machine/cgroup_tree.hpp"

#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/sandbox/cgroups.hpp"

namespace troupe {

namespace {

// All runs together then weigh no more than the agent, which they must not starve.
constexpr const char* parent_name = "troupe";
constexpr const char* daemon_leaf = "troupe-daemon";

struct Hierarchy {
  Path top;
  Path own;
};

bool lists(const std::string& words, char separator, std::string_view word) {
  return std::ranges::count(split(trim(words), separator), word) != 0;
}

// With no controller, that of version 2.
std::optional<Hierarchy> find_hierarchy(const Path& root, std::string_view controller) {
  std::optional<std::string> own;
  for (const std::string& line : split(read_file(root / "proc/self/cgroup").value_or(""), '\n')) {
    const Strings fields = split(line, ':');
    if (fields.size() >= 3 && (controller.empty() ? fields[1].empty() : lists(fields[1], ',', controller))) {
      own = line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  for (const std::string& line : split(read_file(root / "proc/self/mountinfo").value_or(""), '\n')) {
    const Strings fields = split(line, ' ');
    if (!own || fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool right =
        controller.empty() ? type == "cgroup2" : type == "cgroup" && lists(fields.back(), ',', controller);
    if (const auto below = right ? path_below(fields[3], *own) : std::nullopt) {
      const Path top = root / Path(fields[4]).relative_path();
      return Hierarchy{.top = top, .own = joined_path(top, *below)};
    }
  }
  return std::nullopt;
}

bool writable(const Path& path) { return access(path.c_str(), W_OK) == 0; }

Path of_version_1(const Path& root, std::string_view controller) {
  const auto found = find_hierarchy(root, controller);
  return found && writable(found->own) ? found->own : Path();
}

Strings offered(const Path& group) {
  const std::string all = read_file(group / "cgroup.controllers").value_or("");
  Strings wanted{"cpu", "memory"};
  std::erase_if(wanted, [&](const std::string& controller) { return !lists(all, ' ', controller); });
  return wanted;
}

std::string enabling(const Strings& controllers) { return "+" + join(controllers, " +"); }

std::string members_of(const Path& group) {
  return std::string(trim(read_file(group / "cgroup.procs").value_or("")));
}

using Taker = bool (*)(const Path& group, bool top);

// A group hands controllers down only while it has no process itself, unless it is the top.
bool could_hand_down(const Path& group, bool top) {
  const std::string members = members_of(group);
  return writable(group) &&
         (top || offered(group).empty() || members.empty() || members == std::to_string(getpid()));
}

bool hand_down(const Path& group, bool top) {
  const Strings controllers = offered(group);
  if (!could_hand_down(group, top)) return false;
  if (controllers.empty()) return true;
  if (const std::string own = std::to_string(getpid()); members_of(group) == own) {
    if (!make_folder(group / daemon_leaf) || !write_file(group / daemon_leaf / "cgroup.procs", own))
      return false;
  }
  return write_file(group / "cgroup.subtree_control", enabling(controllers)).has_value();
}

Path of_version_2(const Hierarchy& found, Taker take) {
  Path own = found.own.filename() == daemon_leaf ? found.own.parent_path() : found.own;
  // systemd cannot start a service again while its group hands controllers down to runs that outlived it.
  const bool service = own.extension() == ".service" && writable(found.top);
  if (!service && take(own, own == found.top)) return own;
  return take(found.top, true) ? found.top : Path();
}

Strings unified_settings(const CgroupTree& tree, const Resources& share) {
  const auto has = [&](const char* controller) {
    return std::ranges::count(tree.controllers, controller) != 0;
  };
  Strings handed = tree.controllers;
  std::erase(handed, "devices");
  Strings settings;
  if (!handed.empty()) settings.push_back("../cgroup.subtree_control=" + enabling(handed));
  // Weights end at 10,000, which is 500 CPUs at this rate.
  if (has("cpu"))
    settings.push_back(text("cpu.weight={}", std::clamp<std::int64_t>(share.cpus.value / 50, 1, 10000)));
  if (has("memory") && share.memory) {
    settings.insert(settings.end(),
                    {text("memory.max={}", share.memory.value), "memory.swap.max?=0", "memory.oom.group?=1"});
  }
  return settings;
}

CgroupTree tree_at(const Path& root, Taker take) {
  CgroupTree tree{.cpu = of_version_1(root, "cpu"),
                  .memory = of_version_1(root, "memory"),
                  .devices = of_version_1(root, "devices")};
  const auto unified = find_hierarchy(root, "");
  if (unified && !tree.unenforced(true).empty()) tree.unified = of_version_2(*unified, take);
  tree.counting = tree.unified.empty() && unified && writable(unified->own) ? unified->own : tree.unified;
  if (tree.unified.empty()) return tree;
  tree.controllers = offered(tree.unified);
  if (tree.devices.empty() && load_device_filter({})) tree.controllers.emplace_back("devices");
  return tree;
}

}  // namespace

Strings CgroupTree::unenforced(bool has_cards) const {
  Strings lacking;
  const auto lacks = [&](const Path& own, const char* controller) {
    return own.empty() && std::ranges::count(controllers, controller) == 0;
  };
  if (lacks(cpu, "cpu")) lacking.emplace_back("cpu");
  if (lacks(memory, "memory")) lacking.emplace_back("memory");
  if (has_cards && lacks(devices, "devices")) lacking.emplace_back("gpus");
  return lacking;
}

CgroupTree find_cgroups(const Path& root) { return tree_at(root, hand_down); }
CgroupTree foresee_cgroups(const Path& root) { return tree_at(root, could_hand_down); }

const CgroupTree& own_cgroups() {
  static const CgroupTree tree = find_cgroups("/");
  return tree;
}

Path counting_group(const CgroupTree& tree, const std::string& name) {
  return tree.counting.empty() ? Path() : tree.counting / parent_name / name;
}

Confinement plan_confinement(const CgroupTree& tree, const std::string& name, const Resources& share,
                             const std::vector<std::uint64_t>& denied) {
  Confinement plan;
  const auto add = [&](const Path& base, Strings settings) {
    if (!base.empty())
      plan.groups.push_back({.folder = base / parent_name / name, .settings = std::move(settings)});
  };
  add(tree.cpu,
      {text("cpu.shares={}", std::clamp<std::int64_t>(share.cpus.value * 1024 / one_cpu.value, 2, 262144))});
  add(tree.memory, share.memory ? Strings{text("memory.limit_in_bytes={}", share.memory.value),
                                          text("memory.memsw.limit_in_bytes?={}", share.memory.value)}
                                : Strings{});
  Strings refusals;
  for (const std::uint64_t device : denied)
    refusals.push_back(text("devices.deny=c {}:{} rwm", major(device), minor(device)));
  if (!denied.empty()) add(tree.devices, refusals);

  const bool filtered = !denied.empty() && std::ranges::count(tree.controllers, "devices") != 0;
  if (Strings settings = unified_settings(tree, share); filtered || !settings.empty())
    add(tree.unified, std::move(settings));
  if (filtered) plan.device_group = plan.groups.back().folder;
  if (filtered || !tree.devices.empty()) plan.denied_devices = denied;
  if (std::ranges::count(tree.unenforced(false), "memory") == 0) plan.memory_limit = share.memory;
  return plan;
}

}  // namespace troupe
