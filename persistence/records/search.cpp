#include "persistence/records/search.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <numeric>
#include <set>

#include "persistence/records/columns.hpp"
#include "persistence/records/indexes.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"

namespace troupe {

namespace {

using Key = std::tuple<std::string_view, std::int64_t, TaskId>;

Key key_of(const Hit& hit) { return {hit.word, hit.number, hit.task}; }

// In the order of SortKey. Ids are given in the order of creation.
constexpr std::array sort_columns{Column::Id,     Column::Updated, Column::Ran,     Column::Priority,
                                  Column::Name,   Column::Owner,   Column::Project, Column::Pool,
                                  Column::Status, Column::Spec};

struct Test {
  Column column;
  std::function<bool(std::string_view)> passes;
};

// The cheap ones first: a block in which nothing is left needs no further column.
std::vector<Test> tests_of(const Search& search) {
  const TaskFilter& filter = search.filter;
  std::vector<Test> tests;
  const auto equal = [&](Column column, std::string_view wanted) {
    tests.push_back({column, [wanted](std::string_view word) { return word == wanted; }});
  };
  const auto holding = [&](Column column, const std::string& part) {
    tests.push_back(
        {column, [part](std::string_view word) { return word.find(part) != std::string_view::npos; }});
  };
  if (filter.user) equal(Column::Owner, filter.user->value);
  if (filter.project) equal(Column::Project, *filter.project);
  if (filter.pool) equal(Column::Pool, filter.pool->value);
  if (filter.spec) equal(Column::Spec, *filter.spec);
  if (filter.type) equal(Column::Type, name_of(*filter.type));
  if (filter.task_class) equal(Column::Class, name_of(*filter.task_class));
  if (!filter.status.empty()) {
    tests.push_back({Column::Status, [&](std::string_view word) {
                       return std::ranges::count(filter.status, word, name_of<Status>) != 0;
                     }});
  }
  if (search.visible) {
    tests.push_back(
        {Column::Readers, [&](std::string_view word) { return search.visible(audience_in(word)); }});
  }
  if (filter.name) {
    holding(Column::Name, lower(*filter.name));
  }
  for (const std::string& label : filter.label) {
    holding(Column::Labels, '\0' + label + (label.find('=') == std::string::npos ? '=' : '\0'));
  }
  return tests;
}

// Keeps the first so many of the rows that it is shown, as a heap with the last of them on top.
class Ranking {
 public:
  explicit Ranking(const Search& search)
      : search_(search), tests_(tests_of(search)), descending_(search.filter.descending()) {}

  // `read` gives a column's bytes. The rows of `outdated`, which is in order, are passed over.
  void take(const std::function<std::string(Column)>& read, const std::vector<TaskId>& outdated) {
    std::string id_bytes = read(Column::Id);
    const std::size_t count = id_bytes.size() / 8;
    std::map<Column, ColumnView> columns{{Column::Id, {Column::Id, std::move(id_bytes), count}}};
    const auto column = [&](Column which) -> const ColumnView& {
      const auto known = columns.find(which);
      return known != columns.end() ? known->second
                                    : columns.try_emplace(which, which, read(which), count).first->second;
    };
    std::vector<std::uint16_t> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    const Column by = sort_columns.at(static_cast<std::size_t>(search_.filter.sort));
    const auto key_at = [&ids = column(Column::Id), by](const ColumnView& order, std::uint16_t row) {
      const TaskId task{static_cast<std::uint64_t>(ids.number(row))};
      return by >= Column::Id ? Key{{}, order.number(row), task} : Key{order.word(order.code(row)), 0, task};
    };
    if (const auto& range = search_.filter.ids) {
      std::erase_if(rows, [&, &ids = column(Column::Id)](std::uint16_t row) {
        return std::cmp_less(ids.number(row), range->first.value) ||
               std::cmp_greater(ids.number(row), range->second.value);
      });
    }
    // Once the page is full, most blocks have no row that could enter it, and need no other column.
    if (full() && count != 0) {
      const ColumnView& order = column(by);
      const Key last = key_of(hits_.front());
      std::erase_if(rows, [&](std::uint16_t row) { return !earlier(key_at(order, row), last); });
    }
    for (const Test& test : tests_) {
      if (!rows.empty()) narrow(rows, column(test.column), test);
    }
    if (!rows.empty() && (search_.filter.since || search_.filter.until))
      narrow_by_time(rows, column(Column::Created));
    if (rows.empty()) return;
    if (descending_) std::ranges::reverse(rows);
    const ColumnView& order = column(by);
    for (const std::uint16_t row : rows) offer(key_at(order, row), outdated);
  }

  [[nodiscard]] bool full() const { return hits_.size() == search_.most; }

  void add(const std::vector<Hit>& hits) {
    for (const Hit& hit : hits) offer(key_of(hit), {});
  }

  std::vector<Hit> finish() {
    std::ranges::sort(hits_, std::bind_front(&Ranking::earlier, this), key_of);
    return std::move(hits_);
  }

 private:
  [[nodiscard]] bool earlier(const Key& a, const Key& b) const { return descending_ ? b < a : a < b; }

  // Each distinct text is judged once, and only if a row that is left has it.
  static void narrow(std::vector<std::uint16_t>& rows, const ColumnView& column, const Test& test) {
    std::vector<std::optional<bool>> verdicts(column.distinct());
    std::erase_if(rows, [&](std::uint16_t row) {
      std::optional<bool>& verdict = verdicts.at(column.code(row));
      if (!verdict) verdict = test.passes(column.word(column.code(row)));
      return !*verdict;
    });
  }

  void narrow_by_time(std::vector<std::uint16_t>& rows, const ColumnView& created) const {
    std::erase_if(rows, [&](std::uint16_t row) {
      const Time time{Duration{created.number(row)}};
      return time < search_.filter.since.value_or(time) || time >= search_.filter.until.value_or(Time::max());
    });
  }

  void offer(const Key& key, const std::vector<TaskId>& outdated) {
    if (full() && !earlier(key, key_of(hits_.front()))) return;
    const auto& [word, number, task] = key;
    if ((search_.after && !earlier(key_of(*search_.after), key)) ||
        std::ranges::binary_search(outdated, task))
      return;
    const auto order = std::bind_front(&Ranking::earlier, this);
    if (full()) {
      std::ranges::pop_heap(hits_, order, key_of);
      hits_.pop_back();
    }
    hits_.push_back({.word = std::string(word), .number = number, .task = task});
    std::ranges::push_heap(hits_, order, key_of);
  }

  const Search& search_;
  std::vector<Test> tests_;
  bool descending_;
  std::vector<Hit> hits_;
};

// Those that the columns lack or have wrong, by block; and with none, each block that the columns have.
std::map<std::uint64_t, std::vector<TaskId>> blocks_of(const Snapshot& snapshot, const TaskFilter& filter,
                                                       std::size_t& unfiled) {
  std::map<std::uint64_t, std::vector<TaskId>> blocks;
  std::vector<TaskId> loose;
  if (filter.status.empty() || !std::ranges::all_of(filter.status, is_final)) {
    loose = filter.user ? tasks_in(snapshot, Index::LiveOwner, {filter.user->value})
                        : tasks_in(snapshot, Index::LiveOwner);
  }
  if (filter.status.empty() || std::ranges::any_of(filter.status, is_final)) {
    const std::vector<TaskId> finished = unfiled_tasks(snapshot, std::numeric_limits<std::size_t>::max());
    unfiled = finished.size();
    loose.insert(loose.end(), finished.begin(), finished.end());
    // The smallest column, since only its keys are wanted.
    snapshot.scan({.prefix = column_key(Column::Class, 0).substr(0, column_key(Column::Class, 0).size() - 8)},
                  [&](std::string_view key, std::string_view /*value*/) {
                    blocks[keys::last_number(key)];
                    return true;
                  });
  }
  std::ranges::sort(loose);
  for (const TaskId task : loose) blocks[task.value / block_size].push_back(task);
  return blocks;
}

using Blocks = std::vector<std::pair<std::uint64_t, std::vector<TaskId>>>;

// Of every so many blocks, which are in the order of the list.
std::vector<Hit> search_lane(const Snapshot& snapshot, const Search& search, const Blocks& blocks,
                             std::size_t lane, std::size_t lanes) {
  Ranking ranking(search);
  TaskReader reader(snapshot);
  for (std::size_t index = lane; index < blocks.size(); index += lanes) {
    const std::uint64_t block = blocks[index].first;
    const std::vector<TaskId>& loose = blocks[index].second;
    ranking.take([&](Column column) { return snapshot.get(column_key(column, block)).value_or(""); }, loose);
    std::vector<Row> rows;
    rows.reserve(loose.size());
    for (const TaskState& state : reader.states(loose)) {
      if (state.origin != Origin::Probe) rows.push_back(row_of(state, *reader.plan(state), search.now));
    }
    ranking.take([&](Column column) { return encode_column(column, rows); }, {});
    if (search.filter.sort == SortKey::Created && ranking.full()) break;
  }
  return ranking.finish();
}

// Whether it asks only for live tasks by status and owner, in the order of their ids.
bool indexes_suffice(const Search& search) {
  const TaskFilter& filter = search.filter;
  return !filter.status.empty() && std::ranges::none_of(filter.status, is_final) &&
         filter.sort == SortKey::Created && !filter.ids && !filter.since && !filter.until &&
         std::ranges::all_of(tests_of(search), [](const Test& test) {
           return test.column == Column::Status || test.column == Column::Owner;
         });
}

std::vector<Hit> search_indexes(const Snapshot& snapshot, const Search& search) {
  const TaskFilter& filter = search.filter;
  std::vector<TaskId> tasks;
  for (const Status status : std::set(filter.status.begin(), filter.status.end())) {
    std::ranges::copy(tasks_in(snapshot, Index::Live, {std::string(name_of(status))}),
                      std::back_inserter(tasks));
  }
  const std::vector<TaskId> probes = tasks_in(snapshot, Index::Probe);
  const auto own =
      filter.user ? tasks_in(snapshot, Index::LiveOwner, {filter.user->value}) : std::vector<TaskId>{};
  const auto earlier = [&](TaskId a, TaskId b) { return filter.descending() ? b < a : a < b; };
  std::erase_if(tasks, [&](TaskId task) {
    return std::ranges::binary_search(probes, task) ||
           (filter.user && !std::ranges::binary_search(own, task)) ||
           (search.after && !earlier(search.after->task, task));
  });
  std::ranges::sort(tasks, earlier);
  tasks.resize(std::min(tasks.size(), search.most));
  std::vector<Hit> hits;
  hits.reserve(tasks.size());
  for (const TaskId task : tasks)
    hits.push_back({.number = static_cast<std::int64_t>(task.value), .task = task});
  return hits;
}

}  // namespace

Found find_tasks(const Snapshot& snapshot, const Search& search) {
  if (indexes_suffice(search)) return {.hits = search_indexes(snapshot, search)};
  Found found;
  const auto by_number = blocks_of(snapshot, search.filter, found.unfiled);
  Blocks blocks(by_number.begin(), by_number.end());
  if (const auto& range = search.filter.ids) {
    std::erase_if(blocks, [&](const auto& block) {
      return block.first < range->first.value / block_size || block.first > range->second.value / block_size;
    });
  }
  const bool descending = search.filter.descending();
  if (descending) std::ranges::reverse(blocks);
  if (search.filter.sort == SortKey::Created && search.after) {
    const std::uint64_t first = search.after->task.value / block_size;
    std::erase_if(blocks,
                  [&](const auto& block) { return descending ? block.first > first : block.first < first; });
  }
  // A long history is mostly decompression, which two threads share well.
  const std::size_t lanes = blocks.size() < 16 ? 1 : 2;
  std::future<std::vector<Hit>> other;
  if (lanes == 2)
    other = std::async(std::launch::async, [&] { return search_lane(snapshot, search, blocks, 1, 2); });
  found.hits = search_lane(snapshot, search, blocks, 0, lanes);
  if (!other.valid()) return found;
  Ranking both(search);
  both.add(found.hits);
  both.add(other.get());
  found.hits = both.finish();
  return found;
}

}  // namespace troupe
