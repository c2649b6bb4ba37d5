#pragma once

#include "runtime/posix/files.hpp"

namespace troupe {

// Keeps the store writable on a disk that others fill. It holds a file of ballast, and gives that up when
// the disk is full, so that tasks can still finish, and be stopped and deleted.
class DiskReserve {
 public:
  explicit DiskReserve(Path folder) : folder_(std::move(folder)) {}

  // Before each write, from one thread.
  void adjust();
  // Also once the ballast is gone, so that new tasks do not take its room.
  [[nodiscard]] bool nearly_full() const;

 private:
  Path folder_;
  bool held_ = false;
};

}  // namespace troupe
