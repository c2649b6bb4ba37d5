#include "tools/daemon/caretaker.hpp"

#include <unistd.h>

#include "runtime/host/process_host.hpp"
#include "runtime/images/shelf.hpp"

namespace troupe {

namespace {

// Root keeps other users' scratch folders where they can reach them.
std::vector<Path> disks_of(const HostOptions& options) {
  std::vector<Path> disks{options.cache.parent_path()};
  if (!options.scratch.empty() || geteuid() == 0) disks.push_back(options.open_scratch());
  return disks;
}

}  // namespace

Caretaker::Caretaker(const HostOptions& options, const Path& nodes)
    : cache_(options.cache), watch_(disks_of(options), [nodes] { return gpus_held(nodes); }) {}

MachineWatch::Sight Caretaker::sight() const {
  const std::scoped_lock lock(mutex_);
  return watch_.sight();
}

void Caretaker::start(Tell tell) {
  tell_ = std::move(tell);
  worker_.post([this] { look(); });
}

void Caretaker::look() {
  timer_ = worker_.after(1s, [this] { look(); });
  const bool changed = [&] {
    const std::scoped_lock lock(mutex_);
    return watch_.look();
  }();
  const MachineWatch::Sight now = sight();
  if (changed) tell_(now);
  tidying_.read(now.condition.disk == DiskLevel::Normal ? 3600s : 2s, [cache = cache_] {
    Shelf(cache).make_room();
    return true;
  });
}

}  // namespace troupe
