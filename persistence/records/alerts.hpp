#pragma once

#include <set>

#include "runtime/alerts/watching.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// So many notices are kept.
inline constexpr std::uint64_t most_notices = 100'000;

// With no owner, everyone's.
std::vector<AlertRule> read_alert_rules(const Snapshot& snapshot,
                                        const std::optional<UserName>& owner = std::nullopt);
std::optional<AlertRule> read_alert_rule(const Snapshot& snapshot, const UserName& owner,
                                         const std::string& name);
// One that has no id yet gets one.
Batch write_alert_rule(const Snapshot& snapshot, AlertRule rule);
Batch remove_alert_rule(const AlertRule& rule);

// For how many tasks or nodes each is firing.
std::map<AlertId, std::uint32_t> count_firing(const Snapshot& snapshot);

struct Suspects {
  std::set<TaskId> tasks;
  std::set<NodeName> nodes;
};

// All that a rule might have something to say about.
Suspects all_suspects(const Snapshot& snapshot);

struct Review {
  Batch batch;
  std::vector<TaskId> told_of;
  std::size_t notices = 0;
  std::map<TaskId, Time> due;
  bool more = false;  // There are more new tasks.
};

// Looks at these, and at some of the tasks that are new since the last time. It takes a single writer.
Review review_alerts(const Snapshot& snapshot, Suspects suspects, const UsageBoard& usage,
                     const ClusterConfig& config, const UserName& host, Time now);

NoticeId last_notice(const Snapshot& snapshot);
// From just past `mark`, until `visit` returns false.
void scan_notices(const Snapshot& snapshot, NoticeId mark, bool backwards,
                  const std::function<bool(const Notice&)>& visit);
std::vector<Notice> notices_of(const Snapshot& snapshot, TaskId task, NoticeId after);

// A notice that its rule's webhook has yet to take.
struct Post {
  AlertRule rule;
  Notice notice;  // Only its id, if it has expired.
};

// The oldest of each rule.
std::vector<Post> next_posts(const Snapshot& snapshot);
// Stores what came of a try.
Batch settle_post(const Snapshot& snapshot, const Post& post);

}  // namespace troupe
