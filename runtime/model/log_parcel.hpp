#pragma once

#include <string>
#include <vector>

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// The bytes from `offset` up to the next mark were written at `time`.
struct LogMark {
  std::uint64_t offset = 0;
  Time time;
};

struct LogChunk {
  std::string bytes;
  std::vector<LogMark> marks;  // Those that cover `bytes`, in order.
};

// A piece of a log on its way from a node. schemas/link.capnp is the manual.
struct LogParcel {
  RunKey run;
  std::uint64_t offset = 0;
  LogChunk chunk;
  bool last = false;
  bool ended = false;
};

struct LogReceipt {
  std::uint64_t size = 0;
  bool unwanted = false;
};

}  // namespace troupe
