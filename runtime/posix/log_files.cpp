#include "runtime/posix/log_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <bit>
#include <cstring>

namespace troupe {
namespace {

static_assert(std::endian::native == std::endian::little);
using RawMark = std::array<std::int64_t, 2>;

std::uint64_t size_of(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

std::vector<LogMark> read_marks(const Fd& index, std::uint64_t first, std::size_t most) {
  const std::string bytes = read_at(index.get(), first * sizeof(RawMark), most * sizeof(RawMark));
  std::vector<LogMark> marks;
  for (std::size_t at = 0; at + sizeof(RawMark) <= bytes.size(); at += sizeof(RawMark)) {
    RawMark raw{};
    std::memcpy(raw.data(), &bytes[at], sizeof raw);
    marks.push_back({.offset = static_cast<std::uint64_t>(raw[0]), .time = Time{Duration{raw[1]}}});
  }
  return marks;
}

// The number of the last mark at or before `offset`.
std::uint64_t mark_before(const Fd& index, std::uint64_t count, std::uint64_t offset) {
  std::uint64_t low = 0;
  for (std::uint64_t high = count; high - low > 1;) {
    const std::uint64_t middle = (low + high) / 2;
    const auto mark = read_marks(index, middle, 1);
    (!mark.empty() && mark.front().offset <= offset ? low : high) = middle;
  }
  return low;
}

}  // namespace

LogFiles::LogFiles(const Path& root, const RunKey& run)
    : stem_(folder(root, run.task) /
            (std::to_string(run.attempt.value) + "." + std::to_string(run.replica.value) + "." +
             std::to_string(run.run.value) + ".")) {}

std::uint64_t LogFiles::size() const {
  for (std::uint64_t number = 0;; ++number) {
    const std::uint64_t size = size_of(segment(number));
    if (size < segment_size) return (number * segment_size) + size;
  }
}

LogChunk LogFiles::read(std::uint64_t offset, std::size_t most) const {
  const Fd file = open_file(segment(offset / segment_size), O_RDONLY);
  if (!file && errno != ENOENT) throw Failure(system_failure("cannot read a log").value());
  LogChunk chunk{.bytes = file ? read_at(file.get(), offset % segment_size, most) : ""};
  if (chunk.bytes.empty()) return chunk;

  const Fd marks = open_file(index(), O_RDONLY);
  const std::uint64_t count = size_of(index()) / sizeof(RawMark);
  constexpr std::size_t page = 256;
  for (std::uint64_t next = mark_before(marks, count, offset); next < count; next += page) {
    for (const LogMark& mark : read_marks(marks, next, page)) {
      if (mark.offset >= offset + chunk.bytes.size()) return chunk;
      chunk.marks.push_back(mark);
    }
  }
  return chunk;
}

void LogWriter::append(std::string_view bytes, Time now) {
  if (dropped_ != 0) {
    const std::string note =
        "\n[troupe: " + std::to_string(dropped_) + " bytes are missing here: the disk was full]\n";
    if (store(note, now) == note.size()) dropped_ = 0;
  }
  dropped_ += bytes.size() - (dropped_ == 0 ? store(bytes, now) : 0);
}

std::size_t LogWriter::store(std::string_view bytes, Time now) {
  if (bytes.empty() || !has_room(bytes.size())) return 0;
  // The mark goes first, so that a reader never sees bytes without their time.
  if (std::chrono::abs(now - marked_at_) >= 1ms) mark(now);
  std::size_t done = 0;
  while (done < bytes.size()) {
    if (!segment_) {
      segment_ = open_file(files_.segment(size_ / LogFiles::segment_size), O_WRONLY | O_CREAT | O_APPEND);
    }
    const std::string_view part =
        bytes.substr(done, LogFiles::segment_size - (size_ % LogFiles::segment_size));
    const std::size_t written = write_all(segment_.get(), part);
    size_ += written;
    done += written;
    if (written < part.size()) break;
    if (size_ % LogFiles::segment_size == 0) segment_ = {};
  }
  return done;
}

// A flood of output must leave room for the store and for other runs' records.
bool LogWriter::has_room(std::size_t size) {
  constexpr std::uint64_t check_every = std::uint64_t{1} << 18U;
  if (size_ + size <= checked_to_) return true;
  const Path folder = files_.index().parent_path();
  if (!make_folder(folder) || free_space(folder) < one_mebibyte * 8) return false;
  checked_to_ = size_ + size + check_every;
  return true;
}

void LogWriter::mark(Time now) {
  if (!index_) index_ = open_file(files_.index(), O_WRONLY | O_CREAT | O_APPEND);
  const RawMark raw{static_cast<std::int64_t>(size_), now.time_since_epoch().count()};
  const auto bytes = std::bit_cast<std::array<char, sizeof raw>>(raw);
  write_all(index_.get(), {bytes.data(), bytes.size()});
  marked_at_ = now;
}

}  // namespace troupe
