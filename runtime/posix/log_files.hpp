#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/ports/log_store.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// One run's log on disk: TASK/ATTEMPT.REPLICA.RUN.SEGMENT.log holds the raw bytes, 64 MiB to a segment.
// TASK/ATTEMPT.REPLICA.RUN.idx holds the marks, each an offset and a time as little-endian 64-bit numbers.
class LogFiles {
 public:
  static constexpr std::uint64_t segment_size = std::uint64_t{64} << 20U;

  LogFiles(const Path& root, const RunKey& run);
  static Path folder(const Path& root, TaskId task) { return root / std::to_string(task.value); }

  [[nodiscard]] Path segment(std::uint64_t number) const { return stem_ + std::to_string(number) + ".log"; }
  [[nodiscard]] Path index() const { return stem_ + "idx"; }

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] LogChunk read(std::uint64_t offset, std::size_t most) const;

  // Extends a copy of a log, which must end at `offset`. It may be repeated after a failure.
  [[nodiscard]] Result<> extend(std::uint64_t offset, const LogChunk& chunk) const;
  [[nodiscard]] Result<> sync() const;

 private:
  std::string stem_;
};

// A flood of output must leave room for the store and for other runs' records.
bool has_room_for_logs(const Path& folder);

// Writes a new log. A full disk must not stall the program: what does not fit is dropped, and the log
// says so once there is room again. Past its limit, only the very end is kept.
class LogWriter {
 public:
  LogWriter(const Path& root, const RunKey& run, Bytes limit = {}) : files_(root, run), limit_(limit) {}

  void append(std::string_view bytes, Time now);
  void finish(Time now);

 private:
  void write(std::string_view bytes, Time now);
  std::size_t store(std::string_view bytes, Time now);
  bool has_room(std::size_t size);
  void mark(Time now);

  LogFiles files_;
  Bytes limit_;
  Bytes printed_;
  std::string tail_;
  Fd index_;
  Fd segment_;
  std::uint64_t size_ = 0;
  std::uint64_t checked_to_ = 0;
  std::uint64_t dropped_ = 0;
  Time marked_at_;
};

}  // namespace troupe
