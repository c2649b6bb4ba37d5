#include "runtime/alerts/watching.hpp"

namespace troupe {
namespace {

// An array's status stands for those of its members, so that a sweep does not send thousands of notices.
// All else happens only to the members.
bool is_about(const AlertRule& rule, const TaskState& state) {
  if (rule.task == state.id) return true;
  if (!state.member || state.parent) return !rule.task;
  return rule.trigger != Trigger::Status && rule.task.value_or(state.member->array) == state.member->array;
}

bool covers(const Watcher& watcher, const Task& task) {
  const AlertRule& rule = watcher.rule;
  const TaskState& state = task.state;
  return rule.trigger != Trigger::Node && state.origin != Origin::Probe && is_about(rule, state) &&
         (rule.project.empty() || rule.project == task.plan->project) &&
         (rule.pool.value.empty() || rule.pool == task.plan->pool) &&
         (state.owner == rule.owner ||
          ((rule.everyone || rule.task) && may_read(watcher.owner, audience_of(state, *task.plan)))) &&
         state.finished_at.value_or(Time::max()) >= rule.created_at;
}

std::optional<AlertWatch> watch_of(const AlertRule& rule, const AlertWatches& watches) {
  const auto found = std::ranges::find(watches, rule.id, &AlertWatch::rule);
  return found == watches.end() ? std::nullopt : std::optional(*found);
}

// `about` has the time and the subject.
void follow(Look& look, const AlertRule& rule, AlertWatch watch, const Finding& finding, Notice about,
            bool ended) {
  const auto tell = [&](bool firing, const std::string& message) {
    watch.firing = about.firing = firing;
    about.message = message;
    look.notices.emplace_back(rule.id, about);
  };
  about.owner = rule.owner;
  about.alert = rule.name;
  about.trigger = rule.trigger;
  about.delivery = rule.webhook.empty() ? Delivery::None : Delivery::Pending;

  const bool holds = finding.holds.value_or(watch.firing);
  const bool again = finding.episodes > watch.episodes;
  // From one status of its list to the next is news too.
  if (watch.firing ? again && rule.trigger == Trigger::Status : holds || again) tell(true, finding.news);
  if (watch.firing && (!holds || (ended && rule.trigger != Trigger::Status))) tell(false, finding.relief);
  watch.episodes = finding.episodes;
  watch.since = finding.since;
  if (finding.due) look.due = std::min(look.due.value_or(Time::max()), *finding.due);
  if (!ended) look.watches.push_back(watch);
}

}  // namespace

Look look_at(const TaskSight& sight, const std::vector<Watcher>& watchers, const AlertWatches& before) {
  const TaskState& state = sight.task.state;
  Look look;
  for (const Watcher& watcher : watchers) {
    if (!covers(watcher, sight.task)) continue;
    const AlertRule& rule = watcher.rule;
    const auto known = watch_of(rule, before);
    const Finding finding = finding_of(rule, sight, known.value_or(AlertWatch{}).since);
    // What was over before the rule was made is not told.
    const AlertWatch fresh{.rule = rule.id,
                           .episodes = state.created_at < rule.created_at ? finding.episodes : 0};
    follow(look, rule, known.value_or(fresh), finding, {.time = sight.now, .task = state.id},
           is_final(state.status));
  }
  return look;
}

Look look_at(const NodeName& name, const std::optional<Node>& node, const std::vector<Watcher>& watchers,
             const AlertWatches& before, Time now) {
  const Finding finding = finding_of(name, node);
  Look look;
  for (const Watcher& watcher : watchers) {
    const AlertRule& rule = watcher.rule;
    const auto known = watch_of(rule, before);
    if (rule.trigger != Trigger::Node ||
        (!known && node && !rule.pool.value.empty() && rule.pool != node->pool))
      continue;
    follow(look, rule, known.value_or(AlertWatch{.rule = rule.id}), finding, {.time = now, .node = name},
           false);
  }
  std::erase_if(look.watches, [](const AlertWatch& watch) { return !watch.firing; });
  return look;
}

Duration pause_after(unsigned failures) {
  return std::min<Duration>(500ms * (1U << std::min(failures, 10U)), 5min);
}

}  // namespace troupe
