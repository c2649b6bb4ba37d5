#include "runtime/posix/folder_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <set>

namespace troupe {

FolderWatch::FolderWatch() : inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  if (inotify_) worker_.post([this] { worker_.watch(inotify_.get(), [this] { take_events(); }); });
}

Lifetime FolderWatch::watch(const Path& folder, std::function<void()> grown) {
  const std::scoped_lock lock(mutex_);
  const int watch = make_folder(folder) ? inotify_add_watch(inotify_.get(), folder.c_str(), IN_MODIFY) : -1;
  if (watch < 0 && !watchers_.contains(watch)) worker_.post([this] { poll_unwatched(); });
  return on_drop([this, watch, entry = watchers_.emplace(watch, std::move(grown))] {
    const std::scoped_lock held(mutex_);
    watchers_.erase(entry);
    if (!watchers_.contains(watch)) inotify_rm_watch(inotify_.get(), watch);
  });
}

void FolderWatch::take_events() {
  std::array<char, 16384> buffer{};
  const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
  std::set<int> grown;
  inotify_event event{};
  for (std::size_t at = 0; std::cmp_less(at, size); at += sizeof event + event.len) {
    std::memcpy(&event, &buffer.at(at), sizeof event);
    grown.insert(event.wd);
  }
  const std::scoped_lock lock(mutex_);
  // The kernel reports an overflow of its queue as watch -1.
  if (grown.contains(-1)) {
    for (const auto& [watch, watcher] : watchers_) grown.insert(watch);
  }
  for (const int watch : grown) wake(watch);
}

void FolderWatch::wake(int watch) {
  for (auto [entry, end] = watchers_.equal_range(watch); entry != end; ++entry) entry->second();
}

// Only where the machine has run out of inotify instances or watches.
void FolderWatch::poll_unwatched() {
  const std::scoped_lock lock(mutex_);
  wake(-1);
  if (watchers_.contains(-1)) poll_ = worker_.after(100ms, [this] { poll_unwatched(); });
}

}  // namespace troupe
