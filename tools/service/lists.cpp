#include "persistence/records/keys.hpp"
#include "persistence/records/search.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/access/task_actions.hpp"
#include "runtime/base/format.hpp"
#include "runtime/codec/rows.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/report_view.hpp"
#include "runtime/views/row_view.hpp"
#include "tools/service/cursors.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

using Show = std::function<TaskView(TaskReader&, const TaskState&)>;

enum class Format : std::uint8_t { Json, Rows };

// The tasks that were found, read a few at a time.
class Shown {
 public:
  Shown(std::unique_ptr<Snapshot> snapshot, std::vector<Hit> hits, Show show)
      : snapshot_(std::move(snapshot)), reader_(*snapshot_), hits_(std::move(hits)), show_(std::move(show)) {}

  [[nodiscard]] bool at_end() const { return next_ == hits_.size(); }

  void take(std::size_t most, const std::function<void(TaskView)>& use) {
    std::vector<TaskId> ids;
    for (; !at_end() && ids.size() < most; ++next_) ids.push_back(hits_[next_].task);
    const std::vector<TaskState> states = reader_.states(ids);
    for (const TaskId id : ids) {
      const auto state = std::ranges::lower_bound(states, id, {}, &TaskState::id);
      if (state != states.end() && state->id == id) use(show_(reader_, *state));
    }
  }

 private:
  std::unique_ptr<Snapshot> snapshot_;
  TaskReader reader_;
  std::vector<Hit> hits_;
  Show show_;
  std::size_t next_ = 0;
};

// Made as it is read.
class LongList final : public Stream {
 public:
  LongList(Shown shown, Format format) : shown_(std::move(shown)), format_(format) {}

  Flow next(std::string& out) override {
    if (format_ == Format::Rows) {
      std::vector<TaskRow> rows;
      rows.reserve(rows_at_once);
      shown_.take(rows_at_once, [&](TaskView task) { rows.push_back(task_row_of(std::move(task))); });
      out = encode_rows(rows);
    } else {
      shown_.take(
          64, [&](const TaskView& task) { (out += std::exchange(before_, ',')) += to_json(to_value(task)); });
      if (shown_.at_end()) out += "]\n";
    }
    return shown_.at_end() ? Flow::Done : Flow::More;
  }

 private:
  static constexpr std::size_t rows_at_once = 256;

  Shown shown_;
  Format format_;
  char before_ = '[';
};

std::string order_of(const TaskFilter& filter) {
  return text("{}{}", filter.sort, filter.reverse ? "-reversed" : "");
}

std::string cursor_at(const Hit& hit, const TaskFilter& filter) {
  return write_cursor(order_of(filter), keys::number(hit.task.value) +
                                            keys::number(static_cast<std::uint64_t>(hit.number)) + hit.word);
}

Hit hit_at(const std::string& cursor, const TaskFilter& filter) {
  const std::string place = read_cursor(order_of(filter), cursor, 16);
  return {.word = place.substr(16),
          .number = static_cast<std::int64_t>(keys::last_number(place.substr(0, 16))),
          .task = {keys::last_number(place.substr(0, 8))}};
}

Answer page_of(Service& service, Search search, std::uint32_t limit, const Show& show, Format format) {
  constexpr std::size_t longest_whole = 1000;
  auto snapshot = service.store->snapshot();
  // One more tells whether there is a next page.
  search.most = limit == 0 ? std::numeric_limits<std::size_t>::max() : std::size_t{limit} + 1;
  Found found = find_tasks(*snapshot, search);
  if (found.unfiled > 512) service.system->file_tasks();
  Answer answer{.json = Value::list()};
  if (found.hits.size() == search.most) {
    found.hits.pop_back();
    answer.next_cursor = cursor_at(found.hits.back(), search.filter);
  }
  const bool whole = format == Format::Json && found.hits.size() <= longest_whole;
  Shown shown(std::move(snapshot), std::move(found.hits), show);
  if (whole) {
    shown.take(longest_whole, [&](const TaskView& task) { answer.json.items.push_back(to_value(task)); });
  } else {
    answer.stream = std::make_shared<LongList>(std::move(shown), format);
  }
  return answer;
}

void list(Service& service, const Call& call, const ListQuery& query, Format format,
          const Reply<Answer>& done) {
  Search search{.filter = static_cast<const TaskFilter&>(query)};
  if (query.array) {
    const TaskState array = find_task(*service.store->snapshot(),
                                      {.who = call.who, .action = Action::ReadTask, .subject = *query.array});
    if (!array.is_array())
      throw Failure(Fault::NotFound, text("task {0} is no array; see `troupe show {0}`", array.id));
    search.filter.ids = {member_id(array.id, 0), member_id(array.id, array.members - 1)};
  } else if (!query.all && !query.shared && !query.user) {
    search.filter.user = call.who.user;
  }
  if (query.shared && !query.all) {
    search.visible = std::bind_front(is_shared_with, call.who);
  } else if (!call.who.administrator && search.filter.user != call.who.user) {
    search.visible = std::bind_front(may_read, call.who);
  }
  const auto show = [&service, who = call.who, actions = query.actions.value_or(false)](
                        TaskReader& reader, const TaskState& state) {
    const SharedPlan plan = reader.plan(state);
    TaskView view = summary_of(state, *plan);
    if (actions) view.actions = actions_on(state, *plan, who, service.household);
    return view;
  };
  search.now = service.clock->now();
  if (query.cursor) search.after = hit_at(*query.cursor, search.filter);
  service.search([&service, search = std::move(search), limit = query.limit, show, format, done] {
    done(guarded([&] { return page_of(service, search, limit, show, format); }));
  });
}

}  // namespace

void list_tasks(Service& service, const Call& call, const Reply<Answer>& done) {
  list(service, call, from_value<ListQuery>(call.query), Format::Json, done);
}

void list_task_rows(Service& service, const Call& call, const Reply<Answer>& done) {
  list(service, call, from_value<ListQuery>(call.query), Format::Rows, done);
}

void report_tasks(Service& service, const Call& call, const Reply<Answer>& done) {
  auto query = from_value<ListQuery>(call.query);
  if (query.type == WorkloadType::Service && std::ranges::count(query.status, Status::Succeeded) != 0) {
    throw Failure(
        Fault::Invalid,
        "status: a service runs until it is stopped or fails, and is never Succeeded; leave that out");
  }
  query.all = !query.shared;
  if (!query.since) query.since = query.until.value_or(service.clock->now()) - default_report_range;
  list(service, call, query, Format::Json, done);
}

}  // namespace troupe
