#include <deque>
#include <span>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/monitoring/log_merger.hpp"
#include "runtime/views/queries.hpp"
#include "tools/service/event_feed.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

// Writes pieces as text, or as one JSON array that grows while the log does.
class LogOutput {
 public:
  LogOutput(bool json, bool prefixes, bool timestamps) : json_(json), printer_(prefixes, timestamps) {}

  void add(std::string& out, std::optional<ReplicaIndex> replica, const LogPiece& piece) {
    if (!json_) {
      printer_.print(out, replica.value_or(ReplicaIndex{}), piece);
      return;
    }
    const std::size_t length = piece.bytes.size() - (piece.bytes.ends_with('\n') ? 1 : 0);
    out += std::exchange(opened_, true) ? ",\n" : "[\n";
    out += to_json(
        to_value(LogLine{.time = piece.time, .replica = replica, .text = piece.bytes.substr(0, length)}));
  }

  Stream::Flow finish(std::string& out) {
    printer_.finish(out);
    if (json_) out += opened_ ? "\n]\n" : "[]\n";
    return Stream::Flow::Done;
  }

 private:
  bool json_;
  bool opened_ = false;
  LogPrinter printer_;
};

class ProgramLog final : public Stream {
 public:
  ProgramLog(Service& service, TaskId task, const Call& call, LogsQuery query, std::uint32_t replicas,
             bool json)
      : logs_(*service.logs),
        watch_(service, task, call.wake),
        query_(std::move(query)),
        merged_(!query_.replica && replicas > 1),
        whole_lines_(merged_ || json),
        output_(json, merged_, query_.timestamps),
        growth_(query_.follow ? logs_.watch(task, call.wake) : nullptr) {}

  Flow next(std::string& out) override {
    // The records are read before the logs: an exit is recorded only after the last byte is written.
    if (const auto snapshot = watch_.fresh_snapshot()) refresh(*snapshot);
    if (!merger_ && !waiting_.empty()) {
      merger_.emplace(
          logs_, waiting_.front(),
          LogFilter{.grep = query_.grep.value_or(""), .tail = std::exchange(query_.tail, std::nullopt)},
          whole_lines_, query_.follow);
      waiting_.pop_front();
    }
    const auto sink = [&](const RunKey& run, const LogPiece& piece) { output_.add(out, run.replica, piece); };
    if (merger_ && merger_->pump(sink, last_ || !waiting_.empty())) return Flow::More;
    if (waiting_.empty()) return last_ ? output_.finish(out) : Flow::Wait;
    merger_.reset();
    return Flow::More;
  }

 private:
  void refresh(const Snapshot& snapshot) {
    const TaskReader reader(snapshot);
    const auto state = reader.state(watch_.task());
    last_ = !query_.follow || !state || is_final(state->status) ||
            state->attempt > query_.attempt.value_or(state->attempt);
    if (!state || state->attempt == AttemptNumber{}) return;
    const AttemptNumber latest = query_.attempt.value_or(state->attempt);
    for (next_ = next_ == AttemptNumber{} ? latest : next_; next_ <= latest; ++next_.value) {
      std::vector<RunKey>& runs = waiting_.emplace_back();
      for (const Replica& replica : reader.replicas(state->id, next_)) {
        if (query_.replica.value_or(replica.index) != replica.index) continue;
        runs.push_back({.task = state->id, .attempt = next_, .replica = replica.index, .run = replica.run});
      }
    }
  }

  LogStore& logs_;
  TaskWatch watch_;
  LogsQuery query_;
  bool merged_;
  bool whole_lines_;
  LogOutput output_;
  Lifetime growth_;
  std::optional<LogMerger> merger_;
  std::deque<std::vector<RunKey>> waiting_;  // The attempts after the one that is being read.
  AttemptNumber next_;
  bool last_ = false;
};

class ExpiredLog final : public Stream {
 public:
  ExpiredLog(Time finished_at, bool json) : finished_at_(finished_at), output_(json, false, false) {}

  Flow next(std::string& out) override {
    output_.add(
        out, std::nullopt,
        {.bytes = "[troupe: the log was deleted, being older than log_retention]\n", .time = finished_at_});
    return output_.finish(out);
  }

 private:
  Time finished_at_;
  LogOutput output_;
};

// What Troupe did for the task: its events, as lines.
class SystemLog final : public Stream {
 public:
  SystemLog(Service& service, TaskId task, const Call& call, const LogsQuery& query, bool json)
      : feed_(service, task, call, query.replica), query_(query), output_(json, false, query.timestamps) {}

  Flow next(std::string& out) override {
    std::vector<Event> events = feed_.take();
    std::erase_if(events, [&](const Event& event) {
      return line(event).find(query_.grep.value_or("")) == std::string::npos ||
             (query_.attempt && event.attempt != query_.attempt);
    });
    const std::size_t keep =
        std::min(events.size(), std::exchange(query_.tail, std::nullopt).value_or(events.size()));
    for (const Event& event : std::span(events).last(keep)) {
      output_.add(out, event.replica, {.bytes = line(event), .time = event.time});
    }
    return !query_.follow || feed_.over() ? output_.finish(out) : Flow::Wait;
  }

 private:
  static std::string line(const Event& event) {
    return text("{}: {}\n", event.reason, printable(event.message));
  }

  EventFeed feed_;
  LogsQuery query_;
  LogOutput output_;
};

Answer open_log(Service& service, const Call& call, bool json) {
  const auto query = from_value<LogsQuery>(call.query);
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  const SharedPlan plan = TaskReader(*snapshot).plan(state);
  check_replica(state, *plan, query.replica);
  if (query.attempt && *query.attempt > std::max(state.attempt, AttemptNumber{1})) {
    throw Failure(Fault::NotFound,
                  text("task {} has no attempt {}; it has had {}", state.id, *query.attempt, state.attempt));
  }
  if (query.system) return {.stream = std::make_shared<SystemLog>(service, state.id, call, query, json)};
  if (state.finished_at && *state.finished_at < read_logs_expired(*snapshot)) {
    return {.stream = std::make_shared<ExpiredLog>(*state.finished_at, json)};
  }
  return {.stream =
              std::make_shared<ProgramLog>(service, state.id, call, query, plan->replica_count(), json)};
}

}  // namespace

void get_logs(Service& service, const Call& call, const Reply<Answer>& done) {
  done(open_log(service, call, false));
}
void get_log_lines(Service& service, const Call& call, const Reply<Answer>& done) {
  done(open_log(service, call, true));
}

}  // namespace troupe
