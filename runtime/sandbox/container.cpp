#include "runtime/sandbox/container.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/sandbox/mounts.hpp"

namespace troupe {

namespace {

void require(bool done, const std::string& what) {
  if (!done) throw Obstructed(Obstacle::ContainerFailed, system_failure(what).value().message);
}

// One in which root is the account. Empty on failure.
Fd namespace_for(const Account& account) {
  Pipe made = make_pipe();
  const pid_t keeper = fork();
  if (keeper == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    unshare(CLONE_NEWUSER);
    made.write = {};
    while (true) pause();
  }
  if (keeper < 0) return {};
  made.write = {};
  std::ignore = read_all(made.read.get(), "a pipe");
  const Path folder = text("/proc/{}", keeper);
  const bool mapped = write_file(folder / "uid_map", text("0 {} 1", account.uid)) &&
                      write_file(folder / "gid_map", text("0 {} 1", account.gid));
  Fd space = mapped ? open_file(folder / "ns/user", O_RDONLY) : Fd();
  kill(keeper, SIGKILL);
  waitpid(keeper, nullptr, 0);
  return space;
}

// The image's files, shown as the account's own, so that it may change them in its layer.
bool mount_as_own(const std::string& image, const Account& account, const char* target) {
  const Fd tree(open_tree(AT_FDCWD, image.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
  const Fd space = namespace_for(account);
  mount_attr mapping{.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = static_cast<std::uint64_t>(space.get())};
  return tree && space && mount_setattr(tree.get(), "", AT_EMPTY_PATH, &mapping, sizeof mapping) == 0 &&
         move_mount(tree.get(), "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

// By descriptors, since overlayfs would take a comma or a colon in a path for its own.
bool mount_overlay(const std::string& lower, const Path& layer) {
  const std::array folders{open_file(lower, O_PATH), open_file(layer / "changes", O_PATH),
                           open_file(layer / "work", O_PATH)};
  const std::string options =
      text("lowerdir={},upperdir={},workdir={}{}", path_through(folders[0]), path_through(folders[1]),
           path_through(folders[2]), geteuid() == 0 ? "" : ",userxattr");
  // Nothing in it outlives the run, so nothing needs syncing.
  const auto with = [&](const std::string& all) {
    return mount("overlay", "rootfs", "overlay", MS_NOSUID | MS_NODEV, all.c_str()) == 0;
  };
  return with(options + ",volatile") || with(options);
}

void mount_root(const Launch& launch, const Container& container) {
  require(chdir(container.bundle.c_str()) == 0 && mount("tmpfs", "state", "tmpfs", 0, "mode=700") == 0,
          "cannot set up its container");
  // Before Linux 5.19, the files stay root's.
  const bool own = launch.account && mount_as_own(container.image, *launch.account, "image") &&
                   mount_overlay("image", container.layer);
  require(own || mount_overlay(container.image, container.layer),
          "cannot mount its writable layer in " + container.layer);
  // The shim has made the run's groups. Where runc cannot make any, it leaves the container in those.
  restrict_mounts(open_file("/sys/fs/cgroup", O_PATH), MOUNT_ATTR_RDONLY);
}

pid_t run_runc(const Container& container, const Fd& channel, const Fd& lifeline) {
  const pid_t runc =
      must(spawn_detached({.program = container.runc,
                           .argv = {"runc", "--root", "state/runc", "--rootless=true", "--log", "state/log",
                                    "run", "--detach", "--no-new-keyring", "--pid-file", "state/pid",
                                    "--preserve-fds", "2", text("troupe-{}", getpid())},
                           .fds = {-1, STDOUT_FILENO, STDERR_FILENO, channel.get(), lifeline.get()}}));
  int status = 0;
  waitpid(runc, &status, 0);
  const auto init = parse_integer(trim(read_file("state/pid").value_or("")));
  if (status == 0 && init) return static_cast<pid_t>(*init);
  const std::string log = read_file("state/log").value_or("");
  const auto message = log.rfind("msg=");
  throw Obstructed(Obstacle::ContainerFailed, message == std::string::npos
                                                  ? "runc failed, and did not say why"
                                                  : std::string(trim(log.substr(message + 4))));
}

// The kernel says who sent it, by this namespace's numbers.
pid_t first_sender(const Fd& channel) {
  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (recvmsg(channel.get(), &message, 0) != 1 || message.msg_controllen == 0) {
    throw Obstructed(Obstacle::ContainerFailed,
                     "its container ended before the program started; the log may say why");
  }
  ucred sender{};
  std::memcpy(&sender, &control.at(CMSG_LEN(0)), sizeof sender);
  return sender.pid;
}

}  // namespace

RunningContainer start_container(const Launch& launch, const Container& container) {
  leave_mount_namespace(Obstacle::ContainerFailed);
  const std::vector<MountTree> trees = open_trees(launch);
  mount_root(launch, container);

  std::array<int, 2> ends{-1, -1};
  const int on = 1;
  Pipe lifeline = make_pipe();
  require(lifeline.read && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 &&
              setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0 &&
              prctl(PR_SET_CHILD_SUBREAPER, 1) == 0,
          "cannot set up its container");
  const Fd channel(ends[0]);
  RunningContainer running{.init = run_runc(container, Fd(ends[1]), lifeline.read),
                           .lifeline = std::move(lifeline.write)};
  running.program = first_sender(channel);

  // Not by runc, which would follow the image's links into a volume as root.
  if (!trees.empty()) {
    require(setns(open_file(text("/proc/{}/ns/mnt", running.init), O_RDONLY).get(), CLONE_NEWNS) == 0,
            "cannot enter its container");
    attach_trees(launch, trees);
  }
  write_all(channel.get(), encode(launch));
  shutdown(channel.get(), SHUT_WR);
  const std::string refusal = read_all(channel.get(), "its container", 4096).value_or("");
  if (!refusal.empty()) throw Failure(Fault::Invalid, refusal);
  return running;
}

}  // namespace troupe
