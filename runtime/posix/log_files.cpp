#include "runtime/posix/log_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

std::string raw(const LogMark& mark) {
  const RawMark numbers{static_cast<std::int64_t>(mark.offset), mark.time.time_since_epoch().count()};
  const auto bytes = std::bit_cast<std::array<char, sizeof numbers>>(numbers);
  return {bytes.data(), bytes.size()};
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

Result<> LogFiles::extend(std::uint64_t offset, const LogChunk& chunk) const {
  const Fd marks = open_file(index(), O_RDWR | O_CREAT);
  const std::uint64_t count = size_of(index()) / sizeof(RawMark);
  const auto last = count == 0 ? std::vector<LogMark>{} : read_marks(marks, count - 1, 1);
  std::string fresh;
  for (const LogMark& mark : chunk.marks) {
    if (last.empty() || mark.offset > last.front().offset) fresh += raw(mark);
  }
  lseek(marks.get(), static_cast<off_t>(count * sizeof(RawMark)), SEEK_SET);
  if (!marks || write_all(marks.get(), fresh) != fresh.size()) {
    return system_failure("cannot write a log's index");
  }
  for (std::string_view rest = chunk.bytes; !rest.empty();) {
    const Fd file = open_file(segment(offset / segment_size), O_WRONLY | O_CREAT | O_APPEND);
    const std::string_view part = rest.substr(0, segment_size - (offset % segment_size));
    if (!file || write_all(file.get(), part) != part.size()) return system_failure("cannot write a log");
    // A flood goes to the disk as it comes, so that the sync at its end is short.
    if (part.size() >= 16384) sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    offset += part.size();
    rest.remove_prefix(part.size());
  }
  return {};
}

Result<> LogFiles::sync() const {
  const std::uint64_t length = size();
  if (length == 0) return {};
  std::vector<Path> paths{index(), index().parent_path(), index().parent_path().parent_path()};
  for (std::uint64_t number = 0; number * segment_size < length; ++number) paths.push_back(segment(number));
  for (const Path& path : paths) {
    const Fd file = open_file(path, O_RDONLY);
    if (!file || fsync(file.get()) != 0) return system_failure("cannot sync a log");
  }
  return {};
}

bool has_room_for_logs(const Path& folder) {
  return make_folder(folder) && free_space(folder) >= one_mebibyte * 8;
}

void LogWriter::append(std::string_view bytes, Time now) {
  const Bytes before = printed_;
  printed_.value += std::ssize(bytes);
  if (!limit_ || printed_ <= limit_) {
    write(bytes, now);
    return;
  }
  const auto kept = static_cast<std::size_t>(std::min<std::int64_t>(limit_.value / 4, 65536));
  if (before <= limit_) {
    const auto room = static_cast<std::size_t>((limit_ - before).value);
    write(bytes.substr(0, room), now);
    write("\n[troupe: the log is cut here, at its log_limit of " + to_text(limit_) +
              "; its end follows when the replica ends]\n",
          now);
    bytes.remove_prefix(room);
  }
  tail_ += bytes;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kept));
}

void LogWriter::finish(Time now) {
  if (limit_ && printed_ > limit_) {
    write("[troupe: " + std::to_string((printed_ - limit_).value - std::ssize(tail_)) + " bytes were cut]\n",
          now);
  }
  write(tail_, now);
}

void LogWriter::write(std::string_view bytes, Time now) {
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

bool LogWriter::has_room(std::size_t size) {
  constexpr std::uint64_t check_every = std::uint64_t{1} << 18U;
  if (size_ + size <= checked_to_) return true;
  if (!has_room_for_logs(files_.index().parent_path())) return false;
  checked_to_ = size_ + size + check_every;
  return true;
}

void LogWriter::mark(Time now) {
  if (!index_) index_ = open_file(files_.index(), O_WRONLY | O_CREAT | O_APPEND);
  write_all(index_.get(), raw({.offset = size_, .time = now}));
  marked_at_ = now;
}

}  // namespace troupe
