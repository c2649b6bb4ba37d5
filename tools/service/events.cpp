#include "persistence/records/alerts.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/service/event_feed.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

EventFeed open_feed(Service& service, const Call& call) {
  const auto query = from_value<EventsQuery>(call.query);
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  check_replica(state, *TaskReader(*snapshot).plan(state), query.replica);
  return {service, state.id, call, query.replica};
}

class EventStream final : public Stream {
 public:
  explicit EventStream(EventFeed feed) : feed_(std::move(feed)) {}

  Flow next(std::string& out) override {
    for (const Event& event : feed_.take()) out += server_event(to_value(event));
    return feed_.over() ? Flow::Done : Flow::Wait;
  }

 private:
  EventFeed feed_;
};

}  // namespace

std::vector<Event> EventFeed::take() {
  const auto snapshot = watch_.fresh_snapshot();
  if (!snapshot) return {};
  const TaskReader reader(*snapshot);
  const auto state = reader.state(watch_.task());
  over_ = !state || is_final(state->status);
  std::vector<Event> events = reader.events(watch_.task(), taken_);
  taken_ += static_cast<std::uint32_t>(events.size());
  for (const Notice& notice : notices_of(*snapshot, watch_.task(), noticed_)) {
    noticed_ = notice.id;
    if (notice.owner != user_) continue;
    const auto later =
        std::ranges::find_if(events, [&](const Event& event) { return event.time > notice.time; });
    events.insert(later, {.time = notice.time,
                          .reason = notice.firing ? "AlertFiring" : "AlertCleared",
                          .message = notice.alert + ": " + notice.message});
  }
  std::erase_if(events, [&](const Event& event) { return replica_ && event.replica != replica_; });
  return events;
}

void list_events(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = to_value(open_feed(service, call).take())});
}

void follow_events(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.stream = std::make_shared<EventStream>(open_feed(service, call))});
}

}  // namespace troupe
