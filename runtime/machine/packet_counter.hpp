#pragma once

#include "runtime/model/reading.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Programs in the kernel that count the bytes of all IP packets of one control group, of version 2. They take
// root, and last as long as the group, so an agent that restarts finds them again.
class PacketCounter {
 public:
  // Whether the group is counted afterwards. It may be repeated.
  static bool attach(const Path& group);
  static std::optional<PacketCounter> find(const Path& group);

  // Also after the group is gone.
  [[nodiscard]] std::optional<Traffic> read() const;

 private:
  explicit PacketCounter(Fd counts) : counts_(std::move(counts)) {}

  Fd counts_;
};

}  // namespace troupe
