#include "runtime/sandbox/mounts.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "runtime/base/format.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/sandbox/sources.hpp"

namespace troupe {

namespace {

void require(bool done, const std::string& what, Obstacle obstacle = Obstacle::MountRefused) {
  if (!done) throw Obstructed(obstacle, system_failure(what).value().message);
}

bool place(const Fd& tree, const Fd& folder, const std::string& name) {
  return move_mount(tree.get(), "", folder.get(), name.c_str(),
                    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

dev_t device_of(const Fd& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status.st_dev;
}

// What cannot be reached now is left out.
void carry_over(const Fd& from, const Fd& to, const std::filesystem::directory_entry& entry) {
  const std::string name = entry.path().filename();
  std::error_code error;
  if (entry.is_symlink(error)) {
    std::ignore = symlinkat(std::filesystem::read_symlink(name, error).c_str(), to.get(), name.c_str());
    return;
  }
  const Fd tree(
      open_tree(from.get(), name.c_str(),
                OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT));
  if (!tree) return;
  entry.is_directory(error) ? mkdirat(to.get(), name.c_str(), 0755)
                            : mknodat(to.get(), name.c_str(), S_IFREG | 0644, 0);
  place(tree, to, name);
}

// Covers the current folder with an empty one, and shows there all that it had.
Fd overlay_with_copy(const Fd& folder, bool top) {
  const std::vector<std::filesystem::directory_entry> entries{std::filesystem::directory_iterator("."), {}};
  const Fd system(fsopen("tmpfs", FSOPEN_CLOEXEC));
  require(system && fsconfig(system.get(), FSCONFIG_SET_STRING, "mode", "755", 0) == 0 &&
              fsconfig(system.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0,
          "cannot make a tmpfs");
  Fd cover(fsmount(system.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV));
  require(cover && place(cover, folder, ""), "cannot mount a tmpfs");
  for (const auto& entry : entries) carry_over(folder, cover, entry);
  require(!top || (fchdir(cover.get()) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
                   umount2(".", MNT_DETACH) == 0),
          "cannot change the root folder");
  return cover;
}

// Empty on failure.
Fd make_below(const Fd& folder, const Path& rest) {
  Fd here(dup(folder.get()));
  for (const Path& part : rest) {
    if (mkdirat(here.get(), part.c_str(), 0777) != 0 && errno != EEXIST) return {};
    here = Fd(openat(here.get(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return here;
}

std::string scratch_of(const Launch& launch) {
  constexpr std::string_view name = "TROUPE_SCRATCH=";
  for (const std::string& variable : launch.env) {
    if (variable.starts_with(name)) return variable.substr(name.size());
  }
  return {};
}

void attach(const MountTree& each, bool in_container, std::map<dev_t, Fd>& covers) {
  const std::string what = text("cannot mount {} at {}", each.mount.label(), each.mount.path);
  std::string known = each.mount.path;
  while (chdir(known.c_str()) != 0) {
    require(errno == ENOENT && known != "/", what);
    known = Path(known).parent_path();
  }
  const std::string rest = path_below(known, each.mount.path).value_or("");
  const std::string real = std::filesystem::current_path();
  if (is_system_folder(joined_path(real, rest))) {
    throw Obstructed(Obstacle::MountRefused,
                     text("{}: that leads to the system directory {}", what, joined_path(real, rest)));
  }
  const Fd folder = open_file(".", O_PATH);
  const bool hosts_top = real == "/" && !in_container && !covers.contains(device_of(folder));
  Fd target = hosts_top ? Fd() : make_below(folder, rest);
  if (!target && (hosts_top || errno == EACCES || errno == EROFS || errno == EPERM)) {
    const Fd cover = overlay_with_copy(folder, real == "/");
    target = make_below(cover, rest);
    covers[device_of(cover)] = Fd(dup(cover.get()));
  }
  require(target && place(each.tree, target, ""), what);
}

}  // namespace

void leave_mount_namespace(Obstacle if_refused) {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  require(unshare(CLONE_NEWNS | (user == 0 ? 0 : CLONE_NEWUSER)) == 0,
          user == 0 ? "cannot make a mount namespace" : "cannot make a user namespace", if_refused);
  require(user == 0 || (write_file("/proc/self/setgroups", "deny") &&
                        write_file("/proc/self/uid_map", text("{0} {0} 1", user)) &&
                        write_file("/proc/self/gid_map", text("{0} {0} 1", group))),
          "cannot set up a user namespace", if_refused);
  // What the node mounts later still arrives, and nothing goes back.
  require(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0, "cannot separate its mounts",
          if_refused);
}

bool restrict_mounts(const Fd& tree, std::uint64_t attributes) {
  mount_attr change{.attr_set = attributes};
  return mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) == 0;
}

std::vector<MountTree> open_trees(const Launch& launch) {
  std::vector<MountTree> trees;
  acting_as(launch.account, [&] {
    for (const Mount& mount : launch.mounts) {
      Fd tree(open_tree(open_source(mount).get(), "",
                        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE));
      const std::uint64_t writing = mount.access == Access::Write ? 0 : MOUNT_ATTR_RDONLY;
      require(tree && restrict_mounts(tree, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | writing),
              "cannot mount " + mount.label());
      trees.push_back({.mount = mount, .tree = std::move(tree)});
    }
  });
  return trees;
}

void attach_trees(const Launch& launch, const std::vector<MountTree>& trees) {
  acting_as(launch.account, [&] {
    std::map<dev_t, Fd> covers;
    const std::string scratch = scratch_of(launch);
    const bool had_scratch = access(scratch.c_str(), F_OK) == 0;
    for (const MountTree& each : trees) {
      attach(each, launch.container.has_value(), covers);
      if (!had_scratch || access(scratch.c_str(), F_OK) == 0) continue;
      throw Obstructed(Obstacle::MountRefused,
                       text("cannot mount {} at {}: that hides the replica's scratch folder {}",
                            each.mount.label(), each.mount.path, scratch));
    }
    // What was written into a cover would be lost in silence.
    mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
    for (const auto& [device, cover] : covers) {
      require(mount_setattr(cover.get(), "", AT_EMPTY_PATH, &read_only, sizeof read_only) == 0,
              "cannot make a tmpfs read-only");
    }
  });
}

Result<> join_namespaces(const Launch& launch, pid_t member) {
  const bool rootless = geteuid() != 0;
  Strings kinds;
  if (rootless) kinds.emplace_back("user");
  if (launch.container) kinds.insert(kinds.end(), {"pid", "ipc"});
  kinds.emplace_back("mnt");
  // All are opened first, since /proc changes with the last.
  std::vector<Fd> spaces;
  for (const std::string& kind : kinds)
    spaces.push_back(open_file(text("/proc/{}/ns/{}", member, kind), O_RDONLY));
  for (const Fd& space : spaces) {
    if (!space || setns(space.get(), 0) != 0) return system_failure("cannot enter its namespaces");
  }
  for (int capability = 0; rootless && prctl(PR_CAPBSET_DROP, capability) == 0; ++capability) {
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return {};
}

}  // namespace troupe
