#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/base/reply.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/log_parcel.hpp"
#include "runtime/ports/clock.hpp"

namespace troupe {

// What each run printed. A run that printed nothing has an empty log.
class LogStore : public Pinned {
 public:
  [[nodiscard]] virtual std::uint64_t size(const RunKey& run) const = 0;
  // Up to `most` bytes; none only at the end.
  [[nodiscard]] virtual LogChunk read(const RunKey& run, std::uint64_t offset, std::size_t most) const = 0;
  // Calls `grown` some time after any of the task's logs grows.
  [[nodiscard]] virtual Lifetime watch(TaskId task, std::function<void()> grown) = 0;
  virtual void remove(TaskId task, Reply<> done) = 0;
};

}  // namespace troupe
