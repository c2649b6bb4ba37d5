#include <deque>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/monitoring/log_merger.hpp"
#include "runtime/views/queries.hpp"
#include "tools/service/array_log.hpp"
#include "tools/service/event_feed.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

// It throws Failure.
LogFilter filter_of(const LogsQuery& query) {
  const auto refuse_if = [](bool wrong, const char* problem) {
    if (wrong) throw Failure(Fault::Invalid, problem);
  };
  refuse_if(query.grep && query.pattern, "--grep takes a text and --pattern an expression; give one of them");
  refuse_if(query.attempt && query.all_attempts, "give either --attempt or --all-attempts");
  refuse_if(query.tail && (query.around || query.all_attempts),
            "--tail goes with neither --around nor --all-attempts; narrow the search with --since");
  refuse_if((query.around || query.ignore_case) && !query.grep && !query.pattern,
            "--around and --ignore-case are for a search; add --grep or --pattern");
  refuse_if(query.since && query.until && *query.until <= *query.since, "--until must be later than --since");
  LogFilter filter{
      .tail = query.tail, .around = query.around.value_or(0), .since = query.since, .until = query.until};
  if (query.pattern) {
    filter.pattern =
        must(LinePattern::compile(*query.pattern, LinePattern::Syntax::Regular, query.ignore_case));
  } else if (query.ignore_case) {
    filter.pattern = must(LinePattern::compile(query.grep.value_or(""), LinePattern::Syntax::Literal, true));
  } else {
    filter.grep = query.grep.value_or("");
  }
  return filter;
}

// Writes pieces as text, or as one JSON array that grows while the log does.
class LogOutput {
 public:
  LogOutput(bool json, LogPrinter printer, std::optional<TaskId> member = std::nullopt)
      : json_(json), printer_(std::move(printer)), member_(member) {}

  void add(std::string& out, std::optional<AttemptNumber> attempt, std::optional<ReplicaIndex> replica,
           const LogPiece& piece) {
    if (!json_) {
      printer_.print(
          out, {.attempt = attempt.value_or(AttemptNumber{}), .replica = replica.value_or(ReplicaIndex{})},
          piece);
      return;
    }
    const std::size_t length = piece.bytes.size() - (piece.bytes.ends_with('\n') ? 1 : 0);
    out += std::exchange(opened_, true) ? ",\n" : "[\n";
    out += to_json(to_value(LogLine{.time = piece.time,
                                    .replica = replica,
                                    .text = piece.bytes.substr(0, length),
                                    .attempt = attempt,
                                    .task = member_}));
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
  std::optional<TaskId> member_;
};

class ProgramLog final : public Stream {
 public:
  ProgramLog(Service& service, TaskId task, const Call& call, LogsQuery query, const TaskPlan& plan,
             bool json)
      : logs_(*service.logs),
        watch_(service, task, call.wake),
        query_(std::move(query)),
        filter_(filter_of(query_)),
        service_(plan.is_service()),
        merged_(!query_.replica && plan.replica_count() > 1),
        whole_lines_(merged_ || json),
        output_(json, {merged_, query_.timestamps, query_.all_attempts, query_.mark_breaks.value_or(false)},
                plan.array.empty() ? std::nullopt : std::optional(task)),
        growth_(query_.follow ? logs_.watch(task, call.wake) : nullptr) {}

  Flow next(std::string& out) override {
    // The records are read before the logs: an exit is recorded only after the last byte is written.
    if (const auto snapshot = watch_.fresh_snapshot()) refresh(*snapshot);
    for (const RunKey& run : std::exchange(restarted_, {})) {
      if (merger_ && waiting_.empty()) merger_->add(logs_, run, filter_, whole_lines_);
      if (!waiting_.empty()) waiting_.back().push_back(run);
    }
    if (!merger_ && !waiting_.empty()) {
      merger_.emplace(logs_, waiting_.front(), filter_, whole_lines_, query_.follow);
      filter_.tail.reset();
      waiting_.pop_front();
    }
    const auto sink = [&](const RunKey& run, const LogPiece& piece) {
      output_.add(out, run.attempt, run.replica, piece);
    };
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
    if (next_ > latest && service_) restarted_ = new_runs(reader, latest);
    if (next_ == AttemptNumber{}) next_ = query_.all_attempts ? AttemptNumber{1} : latest;
    for (; next_ <= latest; ++next_.value) {
      seen_.clear();
      waiting_.push_back(new_runs(reader, next_));
    }
  }

  // A service's replica has one for each time that it was started.
  std::vector<RunKey> new_runs(const TaskReader& reader, AttemptNumber attempt) {
    constexpr std::uint32_t most_earlier = 100;
    std::vector<RunKey> runs;
    for (const Replica& replica : reader.replicas(watch_.task(), attempt)) {
      if (query_.replica.value_or(replica.index) != replica.index) continue;
      RunNumber& next = seen_
                            .try_emplace(replica.index, RunNumber{replica.run.value -
                                                                  std::min(replica.restarts, most_earlier)})
                            .first->second;
      for (; next <= replica.run; ++next.value)
        runs.push_back({.task = watch_.task(), .attempt = attempt, .replica = replica.index, .run = next});
    }
    return runs;
  }

  LogStore& logs_;
  TaskWatch watch_;
  LogsQuery query_;
  LogFilter filter_;
  bool service_;
  bool merged_;
  bool whole_lines_;
  LogOutput output_;
  Lifetime growth_;
  std::optional<LogMerger> merger_;
  std::deque<std::vector<RunKey>> waiting_;  // The attempts after the one that is being read.
  std::map<ReplicaIndex, RunNumber> seen_;   // Of the last of those: each replica's next run.
  std::vector<RunKey> restarted_;
  AttemptNumber next_;
  bool last_ = false;
};

class ExpiredLog final : public Stream {
 public:
  ExpiredLog(Time finished_at, bool json) : finished_at_(finished_at), output_(json, {false, false}) {}

  Flow next(std::string& out) override {
    output_.add(
        out, std::nullopt, std::nullopt,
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
      : feed_(service, task, call, query.replica),
        query_(query),
        filter_(filter_of(query)),
        neighbours_(filter_.around),
        output_(json, {false, query.timestamps}) {}

  Flow next(std::string& out) override {
    std::deque<Event> events;
    for (Event& event : feed_.take()) {
      if (!filter_.covers(event.time) || (query_.attempt && event.attempt != query_.attempt)) continue;
      const bool matches = filter_.matches(line(event));
      neighbours_.pass(std::move(event), matches, events);
    }
    while (filter_.tail && events.size() > *filter_.tail) events.pop_front();
    filter_.tail.reset();
    for (const Event& event : events) {
      output_.add(out, event.attempt, event.replica, {.bytes = line(event), .time = event.time});
    }
    return !query_.follow || feed_.over() ? output_.finish(out) : Flow::Wait;
  }

 private:
  static std::string line(const Event& event) {
    return text("{}: {}\n", event.reason, printable(event.message));
  }

  EventFeed feed_;
  LogsQuery query_;
  LogFilter filter_;
  Neighbours<Event> neighbours_;
  LogOutput output_;
};

Answer open_log(Service& service, const Call& call, bool json) {
  const auto query = from_value<LogsQuery>(call.query);
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  const SharedPlan plan = TaskReader(*snapshot).plan(state);
  check_replica(state, *plan, query.replica);
  if (!state.is_array() && query.attempt && *query.attempt > std::max(state.attempt, AttemptNumber{1})) {
    throw Failure(Fault::NotFound,
                  text("task {} has no attempt {}; it has had {}", state.id, *query.attempt, state.attempt));
  }
  if (query.system) return {.stream = std::make_shared<SystemLog>(service, state.id, call, query, json)};
  if (state.finished_at && *state.finished_at < read_logs_expired(*snapshot)) {
    return {.stream = std::make_shared<ExpiredLog>(*state.finished_at, json)};
  }
  const auto open = [&service, call, query, plan, json](TaskId task) {
    return std::make_shared<ProgramLog>(service, task, call, query, *plan, json);
  };
  if (!state.is_array()) return {.stream = open(state.id)};
  std::ignore = filter_of(query);
  std::vector<TaskState> members = member_states(*snapshot, state);
  // A member may be shared with fewer than its array.
  std::erase_if(members,
                [&](const TaskState& each) { return !may_read(call.who, audience_of(each, *plan)); });
  return {.stream = array_log(members, open, json)};
}

}  // namespace

void get_logs(Service& service, const Call& call, const Reply<Answer>& done) {
  done(open_log(service, call, false));
}
void get_log_lines(Service& service, const Call& call, const Reply<Answer>& done) {
  done(open_log(service, call, true));
}

}  // namespace troupe
