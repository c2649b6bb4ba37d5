#include "runtime/images/shelf.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "runtime/posix/disk_use.hpp"

namespace troupe {

namespace {

namespace fs = std::filesystem;

Path with(const Path& item, const char* ending) { return item.string() + ending; }

// Empty if another has it. A lock's file may be deleted by whoever has it alone.
Fd try_lock(const Path& path, int kind) {
  Fd file = open_file(path, O_RDWR | O_CREAT);
  if (!file) throw Failure(system_failure("cannot create " + path.string()).value());
  struct stat status{};
  const bool locked =
      flock(file.get(), kind | LOCK_NB) == 0 && fstat(file.get(), &status) == 0 && status.st_nlink > 0;
  return locked ? std::move(file) : Fd();
}

Fd lock(const Path& path, int kind, const std::function<void()>& wait) {
  for (;; std::this_thread::sleep_for(20ms)) {
    if (Fd file = try_lock(path, kind)) return file;
    wait();
  }
}

void evict(const Path& item) {
  const Fd alone = try_lock(with(item, ".lock"), LOCK_EX);
  if (!alone) return;
  // Renamed first, so that half an item is never taken for a whole one.
  const Path partial = with(item, ".partial");
  must(remove_tree(partial));
  if (rename(item.c_str(), partial.c_str()) == 0) must(remove_tree(partial));
  for (const char* ending : {".filling", ".lock"}) unlink(with(item, ending).c_str());
}

}  // namespace

Shelf::Item Shelf::obtain(const std::string& key, const std::function<void(const Path&)>& fill,
                          const std::function<void()>& wait) const {
  must(make_folder(root_));
  Item item{.folder = root_ / key, .hold = lock(with(root_ / key, ".lock"), LOCK_SH, wait)};
  futimens(item.hold.get(), nullptr);
  if (fs::exists(item.folder)) return item;
  const Fd turn = lock(with(item.folder, ".filling"), LOCK_EX, wait);
  if (fs::exists(item.folder)) return item;
  make_room();
  const Path partial = with(item.folder, ".partial");
  must(remove_tree(partial).and_then([&] { return make_folder(partial); }));
  try {
    fill(partial);
  } catch (const std::exception&) {
    std::ignore = remove_tree(partial);
    throw;
  }
  // A power cut must not leave empty files under the final name.
  syncfs(turn.get());
  fs::rename(partial, item.folder);
  return item;
}

void Shelf::make_room() const {
  std::vector<std::pair<fs::file_time_type, Path>> items;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(root_, absent)) {
    if (entry.path().extension() == ".lock")
      items.emplace_back(entry.last_write_time(absent), root_ / entry.path().stem());
  }
  std::ranges::sort(items);
  const auto short_of_room = [&] {
    const auto disk = disk_space(root_);
    return disk && level_of(*disk) != DiskLevel::Normal;
  };
  for (const auto& [used, item] : items) {
    const bool passing = item.filename().string().starts_with("upload") || !fs::exists(item, absent);
    if ((passing && fs::file_time_type::clock::now() - used > 24h) || short_of_room())
      std::ignore = guarded([&] { evict(item); });
  }
}

}  // namespace troupe
