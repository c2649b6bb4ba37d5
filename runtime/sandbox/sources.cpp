#include "runtime/sandbox/sources.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "runtime/base/format.hpp"
#include "runtime/model/obstacle.hpp"
#include "runtime/posix/disk_use.hpp"

namespace troupe {

namespace {

[[noreturn]] void refuse(Obstacle obstacle, const Mount& mount, const std::string& problem) {
  throw Obstructed(obstacle, text("{}, for {}: {}", mount.label(), mount.path, problem));
}

[[noreturn]] void refuse_errno(Obstacle otherwise, const Mount& mount, const std::string& path) {
  Obstacle obstacle = otherwise;
  if (errno == EACCES || errno == EPERM) obstacle = Obstacle::VolumeDenied;
  if (errno == EROFS) obstacle = Obstacle::VolumeReadOnly;
  if (errno == ENOSPC || errno == EDQUOT) obstacle = Obstacle::VolumeFull;
  refuse(obstacle, mount, system_failure(path).value().message);
}

std::string real_path(const Fd& file) { return std::filesystem::read_symlink(path_through(file)); }

Fd enter(const Fd& folder, const std::string& name, bool create) {
  const auto open = [&] { return Fd(openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)); };
  Fd next = open();
  if (next || errno != ENOENT || !create) return next;
  return mkdirat(folder.get(), name.c_str(), 0777) == 0 || errno == EEXIST ? open() : Fd();
}

}  // namespace

Fd open_source(const Mount& mount) {
  const MountSource& source = mount.source;
  Fd folder = open_file(source.root, O_PATH | O_DIRECTORY);
  if (!folder) refuse_errno(Obstacle::VolumeMissing, mount, source.root);
  const std::string root = real_path(folder);
  const std::string fence = joined_path(root, source.fence);
  std::string walked;
  for (const std::string& part : split(joined_path(source.fence, source.folder), '/')) {
    if (part.empty()) continue;
    walked = joined_path(walked, part);
    folder = enter(folder, part, source.create);
    if (!folder) refuse_errno(Obstacle::SourceMissing, mount, joined_path(source.root, walked));
    const std::string real = real_path(folder);
    if (walked.size() <= source.fence.size() ? real == joined_path(root, walked)
                                             : path_below(fence, real).has_value())
      continue;
    refuse(Obstacle::SourceEscapes, mount,
           text("{} is a symbolic link that leaves {}", joined_path(source.root, walked),
                path_below(root, real) ? "what may be mounted" : "the volume"));
  }
  return folder;
}

void check_writable(const Mount& mount, const Fd& source) {
  struct statvfs disk{};
  if (mount.access != Access::Write || fstatvfs(source.get(), &disk) != 0) return;
  if ((disk.f_flag & ST_RDONLY) != 0) {
    refuse(Obstacle::VolumeReadOnly, mount, mount.source.path() + " is on a read-only file system");
  }
  if ((disk.f_blocks != 0 && disk.f_bavail == 0) || (disk.f_files != 0 && disk.f_favail == 0)) {
    refuse(Obstacle::VolumeFull, mount, mount.source.path() + " is on a file system that is full");
  }
}

}  // namespace troupe
