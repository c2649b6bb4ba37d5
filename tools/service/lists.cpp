#include "persistence/records/keys.hpp"
#include "persistence/records/search.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/access/task_actions.hpp"
#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/report_view.hpp"
#include "tools/service/cursors.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

using Show = std::function<Value(TaskReader&, const TaskState&)>;

// A JSON array, made as it is read.
class LongList final : public Stream {
 public:
  LongList(std::unique_ptr<Snapshot> snapshot, std::vector<Hit> hits, Show show)
      : snapshot_(std::move(snapshot)), reader_(*snapshot_), hits_(std::move(hits)), show_(std::move(show)) {}

  Flow next(std::string& out) override {
    for (; next_ < hits_.size() && out.size() < 65536; ++next_) {
      out += next_ == 0 ? "[" : ",";
      out += to_json(show_(reader_, reader_.state(hits_[next_].task).value_or(TaskState{})));
    }
    if (next_ < hits_.size()) return Flow::More;
    out += "]\n";
    return Flow::Done;
  }

 private:
  std::unique_ptr<Snapshot> snapshot_;
  TaskReader reader_;
  std::vector<Hit> hits_;
  Show show_;
  std::size_t next_ = 0;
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

Answer page_of(Service& service, Search search, std::uint32_t limit, const Show& show) {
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
  if (found.hits.size() > longest_whole) {
    answer.stream = std::make_shared<LongList>(std::move(snapshot), std::move(found.hits), show);
    return answer;
  }
  TaskReader reader(*snapshot);
  for (const Hit& hit : found.hits) {
    if (const auto state = reader.state(hit.task)) answer.json.items.push_back(show(reader, *state));
  }
  return answer;
}

void answer_with_page(Service& service, Search search, std::uint32_t limit,
                      const std::optional<std::string>& cursor, const Show& show, const Reply<Answer>& done) {
  search.now = service.clock->now();
  if (cursor) search.after = hit_at(*cursor, search.filter);
  service.search([&service, search = std::move(search), limit, show, done] {
    done(guarded([&] { return page_of(service, search, limit, show); }));
  });
}

void list(Service& service, const Call& call, const ListQuery& query, const Reply<Answer>& done) {
  Search search{.filter = static_cast<const TaskFilter&>(query)};
  if (!query.all && !query.shared && !query.user) search.filter.user = call.who.user;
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
    return to_value(view);
  };
  answer_with_page(service, std::move(search), query.limit, query.cursor, show, done);
}

}  // namespace

void list_tasks(Service& service, const Call& call, const Reply<Answer>& done) {
  list(service, call, from_value<ListQuery>(call.query), done);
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
  list(service, call, query, done);
}

}  // namespace troupe
