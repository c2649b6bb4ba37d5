#include "runtime/posix/disk_use.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <map>
#include <set>

#include "runtime/posix/gauge.hpp"

namespace troupe {

namespace {

struct CloseListing {
  void operator()(DIR* listing) const { closedir(listing); }
};
using Listing = std::unique_ptr<DIR, CloseListing>;

Listing open_listing(int parent, const char* name, int flags) {
  Fd folder(openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
  Listing listing(folder ? fdopendir(folder.get()) : nullptr);
  if (listing) folder.release();
  return listing;
}

std::optional<FolderUse> measure(const Path& folder) {
  const Time began = wall_time();
  const auto disk = disk_space(folder);
  return disk ? std::optional(FolderUse{.used = disk_use(folder), .disk = *disk, .measured_at = began})
              : std::nullopt;
}

}  // namespace

std::optional<DiskSpace> disk_space(const Path& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return DiskSpace{.size = {static_cast<std::int64_t>(disk.f_blocks * disk.f_frsize)},
                   .free = {static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize)}};
}

// By descriptors, so that a folder which is swapped for a link meanwhile leads nowhere.
Bytes disk_use(const Path& folder) {
  constexpr std::size_t deepest = 256;
  std::vector<Listing> open;
  struct stat top{};
  open.push_back(open_listing(AT_FDCWD, folder.c_str(), 0));
  if (!open.back() || fstat(dirfd(open.back().get()), &top) != 0) return {};
  Bytes total;
  std::set<ino_t> linked;
  while (!open.empty()) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    const dirent* entry = open.back() ? readdir(open.back().get()) : nullptr;
    if (entry == nullptr) {
      open.pop_back();
      continue;
    }
    const std::string name = static_cast<const char*>(entry->d_name);
    const int parent = dirfd(open.back().get());
    struct stat file{};
    if (name == "." || name == ".." || fstatat(parent, name.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0 ||
        file.st_dev != top.st_dev)
      continue;
    if (S_ISDIR(file.st_mode) || file.st_nlink < 2 || linked.insert(file.st_ino).second)
      total += Bytes{file.st_blocks * 512};
    if (S_ISDIR(file.st_mode) && open.size() < deepest)
      open.push_back(open_listing(parent, name.c_str(), O_NOFOLLOW));
  }
  return total;
}

std::optional<FolderUse> folder_use(const Path& folder, Duration patience) {
  static std::mutex mutex;
  static std::map<Path, Gauge<std::optional<FolderUse>>> gauges;
  const Time asked = wall_time();
  const auto look = [&] {
    const std::scoped_lock lock(mutex);
    return gauges.try_emplace(folder, 200).first->second.read(patience > Duration{} ? 0s : 5s, [folder] {
      return std::optional(measure(folder));
    });
  };
  auto seen = look();
  // Waiting is of no use for a folder that is measured only now and then.
  const auto awaited = [&] {
    return !seen || (*seen && (*seen)->measured_at < asked && (*seen)->used < one_gibibyte * 64);
  };
  while (awaited() && wall_time() < asked + patience) {
    std::this_thread::sleep_for(2ms);
    seen = look();
  }
  return seen.value_or(std::nullopt);
}

}  // namespace troupe
