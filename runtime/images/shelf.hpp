#pragma once

#include <functional>

#include "runtime/posix/files.hpp"

namespace troupe {

// A node's cache of images and uploads. Any thread and any process may use it.
class Shelf {
 public:
  explicit Shelf(Path root) : root_(std::move(root)) {}

  struct Item {
    Path folder;
    Fd hold;  // While any copy is open, the item is not evicted.
  };

  // Only one caller at a time has `fill` fill a new folder; `wait` is called while another does. Both may
  // throw.
  [[nodiscard]] Item obtain(const std::string& key, const std::function<void(const Path&)>& fill,
                            const std::function<void()>& wait) const;

  // Deletes what nobody holds: the longest unused first, while the disk is short; and uploads after a day.
  void make_room() const;

 private:
  Path root_;
};

}  // namespace troupe
