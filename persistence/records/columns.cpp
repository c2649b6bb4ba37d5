#include "persistence/records/columns.hpp"

#include <bit>
#include <map>

#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"

namespace troupe {

namespace {

static_assert(std::endian::native == std::endian::little, "a store must open on any machine");

template <class T>
void append(std::string& bytes, T value) {
  const auto raw = std::bit_cast<std::array<char, sizeof value>>(value);
  bytes.append(raw.data(), raw.size());
}

std::map<TaskId, Row> read_block(const Snapshot& snapshot, std::uint64_t block) {
  std::vector<Row> rows(snapshot.get(column_key(Column::Id, block)).value_or("").size() / 8);
  for (std::size_t index = 0; index < all_columns && !rows.empty(); ++index) {
    const auto column = static_cast<Column>(index);
    const ColumnView view(column, snapshot.get(column_key(column, block)).value_or(""), rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (index < text_columns) rows[row].texts.at(index) = view.word(view.code(row));
      if (index >= text_columns) rows[row].numbers.at(index - text_columns) = view.number(row);
    }
  }
  std::map<TaskId, Row> by_id;
  for (Row& row : rows) {
    const TaskId id = row.id();
    by_id.emplace_hint(by_id.end(), id, std::move(row));
  }
  return by_id;
}

}  // namespace

Row row_of(const TaskState& state, const TaskPlan& plan, Time now) {
  const TaskSettings& settings = state.settings;
  std::string labels(1, '\0');
  for (const auto& [key, value] : settings.labels) labels.append(key).append("=").append(value) += '\0';
  Strings readers{state.owner.value, plan.project,
                  settings.visibility == Visibility::Project ? "project" : ""};
  for (const UserName& user : settings.shared) readers.push_back(user.value);
  const Duration ran = state.started_at ? state.finished_at.value_or(now) - *state.started_at : Duration{-1};
  return {
      .texts = {state.owner.value, plan.project, plan.pool.value,
                state.spec.empty() && !plan.specs.empty() ? plan.specs.front().name : state.spec,
                std::string(name_of(plan.type)), std::string(name_of(plan.task_class)),
                std::string(name_of(state.status)), lower(settings.name), labels, join(readers, {"\0", 1})},
      .numbers = {static_cast<std::int64_t>(state.id.value), state.created_at.time_since_epoch().count(),
                  state.updated_at.time_since_epoch().count(), ran.count(),
                  static_cast<std::int64_t>(settings.priority)}};
}

Audience audience_in(std::string_view readers) {
  const auto next = [&] {
    const std::string_view part = readers.substr(0, readers.find('\0'));
    readers.remove_prefix(std::min(part.size() + 1, readers.size()));
    return std::string(part);
  };
  Audience audience{.owner = {next()},
                    .project = next(),
                    .visibility = next().empty() ? Visibility::Private : Visibility::Project};
  while (!readers.empty()) audience.shared.push_back({next()});
  return audience;
}

std::string column_key(Column column, std::uint64_t block) {
  return keys::columns + std::string(1, static_cast<char>(column)) + keys::number(block);
}

std::string encode_column(Column column, const std::vector<Row>& rows) {
  const auto index = static_cast<std::size_t>(column);
  std::string bytes;
  if (index >= text_columns) {
    for (const Row& row : rows) append(bytes, row.numbers.at(index - text_columns));
    return bytes;
  }
  std::map<std::string_view, std::uint16_t> known;
  std::string ends;
  std::string codes;
  std::string words;
  for (const Row& row : rows) {
    const auto [entry, fresh] =
        known.try_emplace(row.texts.at(index), static_cast<std::uint16_t>(known.size()));
    if (fresh) append(ends, static_cast<std::uint32_t>(words.append(entry->first).size()));
    append(codes, entry->second);
  }
  append(bytes, static_cast<std::uint32_t>(known.size()));
  return bytes + ends + codes + words;
}

ColumnView::ColumnView(Column column, std::string bytes, std::size_t rows) : bytes_(std::move(bytes)) {
  const bool numbers = column >= Column::Id;
  distinct_ = numbers || bytes_.size() < 4 ? 0 : load<std::uint32_t>(0);
  codes_ = 4 * (distinct_ + 1);
  words_ = codes_ + (2 * rows);
  if (bytes_.size() < (numbers ? 8 * rows : words_))
    throw Failure(Fault::Internal, "a column of the store is damaged");
}

std::vector<TaskId> unfiled_tasks(const Snapshot& snapshot, std::size_t most) {
  std::vector<TaskId> tasks;
  snapshot.scan({.prefix = keys::unfiled}, [&](std::string_view key, std::string_view /*value*/) {
    tasks.push_back({keys::last_number(key)});
    return tasks.size() < most;
  });
  return tasks;
}

Batch file_tasks(const Snapshot& snapshot, const std::vector<TaskId>& tasks) {
  Batch batch;
  TaskReader reader(snapshot);
  for (auto task = tasks.begin(); task != tasks.end();) {
    const std::uint64_t block = task->value / block_size;
    std::map<TaskId, Row> by_id = read_block(snapshot, block);
    for (; task != tasks.end() && task->value / block_size == block; ++task) {
      by_id.erase(*task);
      if (const auto state = reader.state(*task); state && state->origin != Origin::Probe)
        by_id[*task] = row_of(*state, *reader.plan(*state), {});
      batch.push_back({.key = keys::unfiled_task(*task)});
    }
    std::vector<Row> rows;
    rows.reserve(by_id.size());
    for (auto& [id, row] : by_id) rows.push_back(std::move(row));
    for (std::size_t index = 0; index < all_columns; ++index) {
      const auto column = static_cast<Column>(index);
      batch.push_back({.key = column_key(column, block),
                       .value = rows.empty() ? std::nullopt : std::optional(encode_column(column, rows))});
    }
  }
  return batch;
}

}  // namespace troupe
