#include "persistence/records/alerts.hpp"

#include "persistence/records/cluster.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/tasks.hpp"

namespace troupe {
namespace {

std::string rule_key(const UserName& owner, const std::string& name) {
  return keys::alert_rules + owner.value + '\0' + name;
}
std::string notice_key(NoticeId id) { return keys::alert_notices + keys::number(id.value); }
std::string posts_of(AlertId rule) { return keys::alert_posts + keys::number(rule.value); }
std::string watch_key(TaskId task) { return keys::alert_watches + ('t' + keys::number(task.value)); }
std::string watch_key(const NodeName& node) { return keys::alert_watches + ('n' + node.value); }

AlertState read_state(const Snapshot& snapshot) {
  return read_record<AlertState>(snapshot, keys::alert_state).value_or(AlertState{});
}

Write write_state(const AlertState& state) { return {.key = keys::alert_state, .value = encode(state)}; }

class Reviewer {
 public:
  Reviewer(const Snapshot& snapshot, const UsageBoard& usage, const ClusterConfig& config,
           const UserName& host, Time now)
      : snapshot_(snapshot),
        reader_(snapshot),
        usage_(usage),
        shelf_life_(3 * config.metrics.interval),
        now_(now),
        stored_(read_state(snapshot)),
        state_(stored_) {
    for (AlertRule& rule : read_alert_rules(snapshot)) {
      Principal owner = principal_of(rule.owner, {.host = host}, config);
      watchers_.push_back({.rule = std::move(rule), .owner = std::move(owner)});
    }
  }

  Review review(Suspects suspects) {
    constexpr std::uint64_t most_new = 256;
    const TaskId last = read_last_task(snapshot_);
    state_.last_task =
        watchers_.empty() ? stored_.last_task : std::min(last, TaskId{stored_.last_task.value + most_new});
    review_.more = !watchers_.empty() && state_.last_task < last;
    for (TaskId task = stored_.last_task; task < state_.last_task;) suspects.tasks.insert({++task.value});
    for (const TaskId task : suspects.tasks) {
      if (task <= state_.last_task) look_at_task(task);
    }
    for (const NodeName& node : suspects.nodes) {
      const AlertWatches before = watches_at(watch_key(node));
      keep(watch_key(node), before, look_at(node, read_node(snapshot_, node), watchers_, before, now_));
    }
    if (state_ != stored_) review_.batch.push_back(write_state(state_));
    return std::move(review_);
  }

 private:
  [[nodiscard]] AlertWatches watches_at(const std::string& key) const {
    return read_record<AlertWatches>(snapshot_, key).value_or(AlertWatches{});
  }

  void look_at_task(TaskId id) {
    const AlertWatches before = watches_at(watch_key(id));
    const auto state = reader_.state(id);
    // A finished task gets one look: as a new one, or else for its watches.
    if (!state || (is_final(state->status) && before.empty() && id <= stored_.last_task)) {
      keep(watch_key(id), before, {});
      return;
    }
    const Task task{.state = *state, .plan = reader_.plan(*state), .attempts = reader_.attempts(id)};
    TaskSight sight{.task = task, .usage = usage_.of(id), .now = now_};
    std::erase_if(sight.usage, [&](const UsageBoard::Latest& latest) {
      return now_ - latest.until > shelf_life_ || task.attempts.empty() ||
             std::ranges::count(task.attempts.back().nodes, latest.node) == 0;
    });
    const Look look = look_at(sight, watchers_, before);
    if (look.due) review_.due[id] = *look.due;
    keep(watch_key(id), before, look);
  }

  void keep(const std::string& key, const AlertWatches& before, const Look& look) {
    Batch& batch = review_.batch;
    if (look.watches != before) {
      batch.push_back(
          {.key = key, .value = look.watches.empty() ? std::nullopt : std::optional(encode(look.watches))});
    }
    for (auto [rule, notice] : look.notices) {
      notice.id = {++state_.last_notice.value};
      const std::string number = keys::number(notice.id.value);
      ++review_.notices;
      batch.push_back({.key = notice_key(notice.id), .value = encode(notice)});
      if (notice.id.value > most_notices)
        batch.push_back({.key = notice_key({notice.id.value - most_notices})});
      if (notice.delivery == Delivery::Pending)
        batch.push_back({.key = posts_of(rule) + number, .value = ""});
      if (!notice.task) continue;
      batch.push_back({.key = keys::notices(*notice.task) + number, .value = encode(notice)});
      review_.told_of.push_back(*notice.task);
    }
  }

  const Snapshot& snapshot_;
  TaskReader reader_;
  const UsageBoard& usage_;
  Duration shelf_life_;
  Time now_;
  AlertState stored_;
  AlertState state_;
  std::vector<Watcher> watchers_;
  Review review_;
};

}  // namespace

std::vector<AlertRule> read_alert_rules(const Snapshot& snapshot, const std::optional<UserName>& owner) {
  return read_records<AlertRule>(snapshot, {.prefix = owner ? rule_key(*owner, "") : keys::alert_rules});
}

std::optional<AlertRule> read_alert_rule(const Snapshot& snapshot, const UserName& owner,
                                         const std::string& name) {
  return read_record<AlertRule>(snapshot, rule_key(owner, name));
}

Batch write_alert_rule(const Snapshot& snapshot, AlertRule rule) {
  AlertState state = read_state(snapshot);
  if (rule.id == AlertId{}) rule.id = {++state.last_rule.value};
  // No task was followed while there was no rule.
  if (read_alert_rules(snapshot).empty()) state.last_task = read_last_task(snapshot);
  return {{.key = rule_key(rule.owner, rule.name), .value = encode(rule)}, write_state(state)};
}

Batch remove_alert_rule(const AlertRule& rule) {
  return {{.key = rule_key(rule.owner, rule.name)}, {.key = posts_of(rule.id), .sweeping = true}};
}

std::map<AlertId, std::uint32_t> count_firing(const Snapshot& snapshot) {
  std::map<AlertId, std::uint32_t> counts;
  for (const AlertWatches& watches : read_records<AlertWatches>(snapshot, {.prefix = keys::alert_watches})) {
    for (const AlertWatch& watch : watches) counts[watch.rule] += watch.firing ? 1 : 0;
  }
  return counts;
}

Suspects all_suspects(const Snapshot& snapshot) {
  Suspects all;
  const std::string prefix = keys::alert_watches;
  snapshot.scan({.prefix = prefix}, [&](std::string_view key, std::string_view /*value*/) {
    if (key.at(prefix.size()) == 't') all.tasks.insert({keys::last_number(key)});
    if (key.at(prefix.size()) == 'n') all.nodes.insert({std::string(key.substr(prefix.size() + 1))});
    return true;
  });
  if (read_alert_rules(snapshot).empty()) return all;
  for (const TaskId task : tasks_in(snapshot, Index::Live)) all.tasks.insert(task);
  for (const Node& node : read_nodes(snapshot)) all.nodes.insert(node.name);
  return all;
}

Review review_alerts(const Snapshot& snapshot, Suspects suspects, const UsageBoard& usage,
                     const ClusterConfig& config, const UserName& host, Time now) {
  return Reviewer(snapshot, usage, config, host, now).review(std::move(suspects));
}

NoticeId last_notice(const Snapshot& snapshot) { return read_state(snapshot).last_notice; }

void scan_notices(const Snapshot& snapshot, NoticeId mark, bool backwards,
                  const std::function<bool(const Notice&)>& visit) {
  Range range{.prefix = keys::alert_notices, .backwards = backwards};
  if (backwards) range.before = notice_key(mark);
  if (!backwards) range.from = notice_key({mark.value + 1});
  snapshot.scan(range, [&](std::string_view key, std::string_view bytes) {
    return visit(decode_record<Notice>(key, bytes));
  });
}

std::vector<Notice> notices_of(const Snapshot& snapshot, TaskId task, NoticeId after) {
  return read_records<Notice>(
      snapshot, {.prefix = keys::notices(task), .from = keys::notices(task) + keys::number(after.value + 1)});
}

std::vector<Post> next_posts(const Snapshot& snapshot) {
  std::vector<Post> posts;
  for (const AlertRule& rule : read_alert_rules(snapshot)) {
    snapshot.scan({.prefix = posts_of(rule.id)}, [&](std::string_view key, std::string_view /*value*/) {
      const NoticeId id{keys::last_number(key)};
      posts.push_back(
          {.rule = rule, .notice = read_record<Notice>(snapshot, notice_key(id)).value_or(Notice{.id = id})});
      return false;
    });
  }
  return posts;
}

Batch settle_post(const Snapshot& snapshot, const Post& post) {
  Batch batch;
  const std::string key = notice_key(post.notice.id);
  if (const auto stored = read_record<Notice>(snapshot, key); stored && *stored != post.notice)
    batch.push_back({.key = key, .value = encode(post.notice)});
  if (post.notice.delivery != Delivery::Pending)
    batch.push_back({.key = posts_of(post.rule.id) + keys::number(post.notice.id.value)});
  return batch;
}

}  // namespace troupe
