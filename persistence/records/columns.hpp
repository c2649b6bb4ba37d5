#pragma once

#include <array>
#include <cstring>

#include "runtime/model/task.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// What lists filter and sort by, kept column by column for blocks of finished tasks, so that a search of a
// million reads a few megabytes. It all follows from the records.

inline constexpr std::uint64_t block_size = 4096;  // Ids.

// Those up to Readers hold text, and the others numbers.
enum class Column : std::uint8_t {
  Owner,
  Project,
  Pool,
  Spec,
  Type,
  Class,
  Status,
  Name,
  Labels,
  Readers,
  Id,
  Created,
  Updated,
  Ran,
  Priority
};
inline constexpr std::size_t text_columns = 10;
inline constexpr std::size_t all_columns = 15;

struct Row {
  std::array<std::string, text_columns> texts;
  std::array<std::int64_t, all_columns - text_columns> numbers{};

  [[nodiscard]] TaskId id() const { return {static_cast<std::uint64_t>(numbers[0])}; }
};

// Names are in lower case. Each label is KEY=VALUE between two NULs.
Row row_of(const TaskState& state, const TaskPlan& plan, Time now);
Audience audience_in(std::string_view readers);

std::string column_key(Column column, std::uint64_t block);
std::string encode_column(Column column, const std::vector<Row>& rows);

// A column of numbers is an array of them, in this machine's byte order. One of texts is the count of
// distinct ones, where each ends, which one each row has, and then the texts.
class ColumnView {
 public:
  ColumnView(Column column, std::string bytes, std::size_t rows);

  [[nodiscard]] std::int64_t number(std::size_t row) const { return load<std::int64_t>(8 * row); }
  [[nodiscard]] std::size_t distinct() const { return distinct_; }
  [[nodiscard]] std::size_t code(std::size_t row) const { return load<std::uint16_t>(codes_ + (2 * row)); }
  [[nodiscard]] std::string_view word(std::size_t code) const {
    const std::size_t begin = code == 0 ? 0 : load<std::uint32_t>(4 * code);
    return std::string_view(bytes_).substr(words_ + begin, load<std::uint32_t>(4 * (code + 1)) - begin);
  }

 private:
  template <class T>
  [[nodiscard]] T load(std::size_t offset) const {
    T value{};
    std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

  std::string bytes_;
  std::size_t distinct_ = 0;
  std::size_t codes_ = 0;
  std::size_t words_ = 0;
};

// In the order of their ids.
std::vector<TaskId> unfiled_tasks(const Snapshot& snapshot, std::size_t most);

// Brings the columns up to date with these. Only the writer of finished tasks may store it, ahead of its own
// changes.
Batch file_tasks(const Snapshot& snapshot, const std::vector<TaskId>& tasks);

}  // namespace troupe
