#include "runtime/alerts/findings.hpp"

#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/monitoring/curves.hpp"

namespace troupe {
namespace {

std::string title_of(const TaskState& state) { return text("task {} ({})", state.id, state.settings.name); }

std::string with_cause(const std::string& what, const std::string& cause) {
  return cause.empty() ? what : what + ": " + cause;
}

Finding of_status(const AlertRule& rule, const TaskState& state) {
  Finding finding{.holds = false};
  Strings passed;
  for (const Status status : rule.statuses) {
    if (!state.reached.test(static_cast<std::size_t>(status))) continue;
    ++finding.episodes;
    passed.emplace_back(name_of(status));
  }
  finding.holds = std::ranges::count(rule.statuses, state.status) != 0;
  finding.news = finding.holds == true ? with_cause(text("is {}", state.status), state.cause.message)
                                       : "has been " + join(passed, ", ");
  return finding;
}

// It lasts from an attempt's end for this reason until the task runs again.
Finding of_setback(const Task& task, Reason reason, const char* what) {
  Finding finding{.holds = false};
  for (const Attempt& attempt : task.attempts) {
    if (attempt.started_at) finding.holds = false;
    if (attempt.cause.reason != reason) continue;
    ++finding.episodes;
    finding.holds = true;
    finding.news = with_cause(what, attempt.cause.message);
  }
  return finding;
}

Finding of_stall(const Task& task) {
  Finding finding = of_setback(task, Reason::Hang, "has stalled");
  if (task.state.substatus == Substatus::Stalled) {
    finding.holds = true;
    finding.news = with_cause("has stalled", task.state.cause.message);
  }
  if (task.state.status == Status::Running) finding.relief = "makes progress again";
  return finding;
}

Finding of_wait(const AlertRule& rule, const Task& task, Time now) {
  if (!wants_room(task)) return {.holds = false};
  const Time since = standing_in(task.plan->pool, task).since;
  if (now < since + rule.duration) return {.holds = false, .due = since + rule.duration};
  return {.holds = true,
          .news = with_cause(
              text("has waited for {}", std::chrono::floor<std::chrono::seconds>(now - since) + Duration{}),
              task.state.cause.message)};
}

Finding of_metric(const AlertRule& rule, const TaskSight& sight, std::optional<Time> since) {
  Spread all;
  Time from = sight.now;
  for (const UsageBoard::Latest& latest : sight.usage) {
    if (latest.run.key.attempt != sight.task.state.attempt) continue;
    for (const Figure& figure : latest.run.usage.figures) {
      if (figure.metric != rule.metric) continue;
      all.blend(Spread::of(figure), blend_of(rule.metric));
      from = std::min(from, latest.until - latest.run.usage.span);
    }
  }
  // A loss is unknown between two lines of a log, and that changes nothing.
  if (!all.known())
    return sight.task.live_attempt() != nullptr ? Finding{.since = since} : Finding{.holds = false};

  const double value = all.average();
  const bool numerically = rule.breach == Breach::Above ? value > rule.threshold : value < rule.threshold;
  const std::string words = text("has {} {}", rule.metric, amount_of(value, unit_of(rule.metric)));
  if (rule.breach == Breach::NotFinite ? std::isfinite(value) : !numerically)
    return {.holds = false, .relief = words};
  from = since.value_or(from);
  return {.holds = sight.now - from >= rule.duration,
          .news = rule.breach == Breach::NotFinite ? words : text("{}: {}", words, condition_of(rule)),
          .since = from};
}

}  // namespace

Finding finding_of(const AlertRule& rule, const TaskSight& sight, std::optional<Time> since) {
  const Task& task = sight.task;
  Finding finding;
  if (rule.trigger == Trigger::Status) finding = of_status(rule, task.state);
  if (rule.trigger == Trigger::Stall) finding = of_stall(task);
  if (rule.trigger == Trigger::Preemption) finding = of_setback(task, Reason::Preempted, "was preempted");
  if (rule.trigger == Trigger::Wait) finding = of_wait(rule, task, sight.now);
  if (rule.trigger == Trigger::Metric) finding = of_metric(rule, sight, since);
  if (finding.relief.empty() || is_final(task.state.status)) {
    finding.relief =
        text("{} {}", is_final(task.state.status) ? "has ended as" : "is now", task.state.status);
  }
  finding.news = text("{} {}", title_of(task.state), finding.news);
  finding.relief = text("{} {}", title_of(task.state), finding.relief);
  return finding;
}

Finding finding_of(const NodeName& name, const std::optional<Node>& node) {
  if (!node) return {.holds = false, .relief = text("node {} was removed", name)};
  Strings faults;
  if (node->status == NodeStatus::Unreachable || node->status == NodeStatus::Quarantined) {
    faults.push_back(with_cause(text("is {}", node->status), node->message));
  }
  for (const Card& card : node->profile.condition.cards) {
    const bool own = std::ranges::count(node->capacity.gpus, card.id, &Gpu::id) != 0;
    if (own && card.state == CardState::Failed)
      faults.push_back(with_cause(text("has lost GPU {}", card.id), card.fault));
  }
  if (node->profile.condition.disk == DiskLevel::Critical) faults.emplace_back("is short of disk");
  return {.holds = !faults.empty(),
          .news = text("node {} {}", name, join(faults, "; ")),
          .relief = text("node {} is {}", name, node->status)};
}

std::string condition_of(const AlertRule& rule) {
  const std::string lasting = rule.duration > Duration{} ? text(" for {}", rule.duration) : "";
  Strings statuses;
  statuses.reserve(rule.statuses.size());
  for (const Status status : rule.statuses) statuses.emplace_back(name_of(status));
  switch (rule.trigger) {
    case Trigger::Status: return "a task is " + join(statuses, statuses.size() > 2 ? ", " : " or ");
    case Trigger::Stall: return "a task stalls";
    case Trigger::Preemption: return "a task is preempted";
    case Trigger::Wait: return "a task waits" + lasting;
    case Trigger::Node: return "a node is bad";
    case Trigger::Metric: break;
  }
  if (rule.breach == Breach::NotFinite) return text("{} is NaN or infinite{}", rule.metric, lasting);
  return text("{} is {} {}{}", rule.metric, rule.breach, amount_of(rule.threshold, unit_of(rule.metric)),
              lasting);
}

}  // namespace troupe
