#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "actors/common/address.hpp"
#include "actors/common/link_traffic.hpp"
#include "runtime/access/membership.hpp"
#include "runtime/access/node_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_step.hpp"
#include "runtime/model/bisect.hpp"
#include "runtime/model/config.hpp"
#include "runtime/ports/store.hpp"

// The controller's actors, and the messages that each accepts.
#include "runtime/model/audit.hpp"

namespace troupe {

// The answers to an actor's own Commit and Read.
struct Written {
  Result<> result;
};
template <class T>
struct Loaded {
  Result<T> result;
};

// Cluster

using ClusterActor = Accepts<Down>;
inline Address<ClusterActor> cluster_address() { return {"cluster"}; }

// Journal

struct Commit {
  Batch batch;
  std::vector<TaskId> tasks;  // Whose watchers to wake.
  Reply<> done;               // On Unavailable, the batch may or may not have been stored.
};
// Runs after every Commit that the Journal received earlier.
struct Read {
  std::function<void(const Snapshot&)> job;
};
using JournalActor = Accepts<Commit, Read, Written, Loaded<void>>;
inline Address<JournalActor> journal_address() { return {"journal"}; }

// Feed

// Answered once, at the task's next commit.
struct Watch {
  TaskId task;
  std::weak_ptr<void> watcher;
  Reply<> changed;
};
struct Committed {
  std::vector<TaskId> tasks;
  bool unknown = false;  // Any task may have changed.
};
using FeedActor = Accepts<Watch, Committed>;
inline Address<FeedActor> feed_address() { return {"feed"}; }

// Admission

// All or none of the tasks are stored.
struct Submit {
  UserName owner;
  std::string key;
  std::vector<ResolvedTask> tasks;
  Origin origin = Origin::User;
  Reply<std::vector<TaskId>> done;
  Trail trail;
  std::vector<Lifetime> seats;  // Of the controller's intake.
};
// These two are for a finished task.
struct Remove {
  TaskId task;
  Reply<> done;
  Trail trail;
};
struct Revise {
  TaskId task;
  Revision revision;
  Reply<> done;
  Trail trail;
};

// Many tasks have finished since the columns were last brought up to date.
struct FileTasks {};
struct AdmissionStart {
  TaskId last;
  std::vector<TaskId> live;
  std::vector<TaskId> removals;
};
struct AdmissionFacts {
  std::map<std::pair<UserName, std::string>, std::vector<TaskId>> keys;
  Batch changes;  // To finished tasks, and to the columns.
  bool more_to_file = false;
};
using AdmissionActor = Accepts<Submit, Remove, Revise, FileTasks, Loaded<AdmissionStart>,
                               Loaded<AdmissionFacts>, Written, Retry>;
inline Address<AdmissionActor> admission_address() { return {"admission"}; }

// Config

// All or nothing. Answered once every node has taken it up.
struct Configure {
  SharedConfig config;
  bool stored = true;  // Else it lasts until the process ends, and is not checked.
  Reply<> done;
  Trail trail;
  std::function<void(TeamRules&)> edit;  // In place of `config`. It throws Failure to refuse.
};

// `edit` runs on the store's thread, and throws Failure to refuse.
struct EditRules {
  std::function<void(Rulebook&)> edit;
  Reply<> done;
  Trail trail;
};
// The configuration has changed.
struct Reconfigured {};

using ConfigActor = Accepts<Configure, EditRules, Loaded<Batch>, Written, Retry>;
inline Address<ConfigActor> config_address() { return {"config"}; }

// Identity

struct IssueToken {
  Token token;
  Reply<> done;
  Trail trail;
};

struct RevokeTokens {
  std::vector<TokenId> ids;
  Reply<> done;
  Trail trail;
};

struct Join {
  Application application;
  Reply<> done;
  Trail trail;
};

// Without `force`, the machine must have no live task.
struct Expel {
  NodeName name;
  bool force = false;
  Reply<> done;
  Trail trail;
  bool departing = false;  // Its time is up.
};

using IdentityActor = Accepts<IssueToken, RevokeTokens, Join, Expel, Loaded<Batch>, Written>;
inline Address<IdentityActor> identity_address() { return {"identity"}; }

// Catalog

// `decide` runs on the store's thread, and throws Failure to refuse.
struct Amend {
  std::function<Batch(const Snapshot&)> decide;
  Reply<> done;
  Trail trail;
};

using CatalogActor = Accepts<Amend, Loaded<Batch>, Written>;
inline Address<CatalogActor> catalog_address() { return {"catalog"}; }

// Health

// A node that is neither heard nor newly silent does not count.
struct Sighting {
  NodeName node;
  bool heard = false;
  std::optional<Uptime> silent_since;

  friend bool operator==(const Sighting&, const Sighting&) = default;
};

using HealthActor = Accepts<Sighting, Flush>;
inline Address<HealthActor> health_address() { return {"health"}; }

// Janitor

struct SweepPage {
  Time expired;
  std::vector<TaskState> tasks;
};

struct Swept {
  Result<> result;
};

using JanitorActor = Accepts<Reconfigured, Tick, Loaded<SweepPage>, Swept>;
inline Address<JanitorActor> janitor_address() { return {"janitor"}; }

// Pool

struct NodeChanged {
  Node node;
  bool left = false;  // It is no longer in this pool.
};
class PoolManager;
// Answered just after a round. The manager may be used only during the answer.
struct Consult {
  Reply<const PoolManager*> done;
};
// What a Pool starts from.
struct Roster {
  std::vector<Node> nodes;
  std::vector<TaskId> tasks;
  std::vector<PastRun> runs;
};
// These have just been stored, and are about to claim.
struct Expect {
  std::vector<TaskId> tasks;
};
struct Overdue {};
using PoolActor =
    Accepts<Claim, Expect, Overdue, NodeChanged, Consult, Reconfigured, Loaded<Roster>, Flush, Tick, Retry>;
inline Address<PoolActor> pool_address(const PoolName& pool) { return {text("pool/{}", pool)}; }

// Task

// Answered once the request is stored.
struct Ask {
  Wish wish;
  Reply<> done;
  Trail trail;
};
// A node, or else a pool, has restarted and must be told again.
struct Recall {
  std::optional<NodeName> node;
  PoolName pool;
};
struct Judged {
  Result<Verdict> result;
};
// Another task, which it follows, may have changed: the Feed has said so, or that task has answered.
struct Nudge {
  TaskId task;
  bool answered = false;
  bool failed = false;
};
using TaskActor =
    Accepts<Offer, Waiting, RoomElsewhere, Preempt, Observed, Contact, Ask, Recall, Judged, Nudge,
            Loaded<Tidings>, Resend, Tick, Loaded<std::optional<Task>>, Written, Flush, Retry>;
inline Address<TaskActor> task_address(TaskId task) { return {text("task/{}", task)}; }

// Supervisor

struct Judge {
  UserName owner;
  SharedPlan plan;
  std::vector<Attempt> attempts;
  std::vector<Replica> replicas;
  bool hurried = false;  // The task is to give up its room, so there is no time for probes.
  Reply<Verdict> done;
};
struct Diagnosed {
  std::uint64_t request = 0;
  Result<BisectReport> result;
};
using SupervisorActor = Accepts<Judge, Diagnosed>;
inline Address<SupervisorActor> supervisor_address(TaskId task) { return {text("supervisor/{}", task)}; }

// Node

struct Assign {
  TaskId task;
  Incarnation from;
  Stamp quoted;  // The serial of the last Contact that the task has acted on.
  Assignment assignment;
};

struct SetCordon {
  Cordon cordon;
  Reply<> done;
  Trail trail;
};

struct SetQuarantine {
  std::string evidence;  // Empty releases the node.
  Reply<> done;
};

struct Refresh {
  Reply<> done;
};

struct Doubt {
  bool doubting = false;
  bool recall = false;  // Health has restarted, and must be told again.
};

struct NodeStart {
  std::optional<Node> record;
  bool member = false;
  bool newcomer = false;  // It may have runs that this store never knew.
  std::vector<TaskId> tasks;
  Reply<> done;
};

using NodeActor = Accepts<Assign, Frame, SetCordon, SetQuarantine, Refresh, Doubt, Part, Tick,
                          Loaded<NodeStart>, Written, Flush, Resend, Retry>;
inline Address<NodeActor> node_address(const NodeName& node) { return {text("node/{}", node)}; }

// What `admin trace` shows of a message besides its name. It is never a plan, which holds an environment.

std::string trace_of(const Commit& commit);
std::string trace_of(const Submit& submit);
std::string trace_of(const Claim& claim);
std::string trace_of(const NodeChanged& changed);
std::string trace_of(const Offer& offer);
std::string trace_of(const Waiting& waiting);
std::string trace_of(const Preempt& preempt);
std::string trace_of(const Observed& observed);
std::string trace_of(const Contact& contact);
std::string trace_of(const Ask& ask);
std::string trace_of(const Assign& assign);

}  // namespace troupe
