#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "actors/common/address.hpp"
#include "actors/common/link_traffic.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_step.hpp"
#include "runtime/ports/store.hpp"
#include "runtime/scheduling/wait.hpp"

// The controller's actors, and the messages that each accepts.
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
  Reply<std::vector<TaskId>> done;
};
// For a finished task.
struct Remove {
  TaskId task;
  Reply<> done;
};
struct AdmissionStart {
  TaskId last;
  std::vector<TaskId> live;
  std::vector<TaskId> removals;
};
struct AdmissionFacts {
  std::map<std::pair<UserName, std::string>, std::vector<TaskId>> keys;
  Batch removals;
};
using AdmissionActor =
    Accepts<Submit, Remove, Loaded<AdmissionStart>, Loaded<AdmissionFacts>, Written, Retry>;
inline Address<AdmissionActor> admission_address() { return {"admission"}; }

// Pool

struct NodeChanged {
  Node node;
};
struct Explain {
  TaskId task;
  Reply<std::optional<Wait>> done;
};
// What a Pool or a Node starts from.
struct Roster {
  std::vector<Node> nodes;
  std::vector<TaskId> tasks;
};
using PoolActor = Accepts<Claim, NodeChanged, Explain, Loaded<Roster>, Flush, Retry>;
inline Address<PoolActor> pool_address(const PoolName& pool) { return {text("pool/{}", pool)}; }

// Task

// Answered once the request is stored.
struct Stop {
  UserName by;
  Reply<> done;
};
// A node, or else the pool, has restarted and must be told again.
struct Recall {
  std::optional<NodeName> node;
};
struct Judged {
  Result<Verdict> result;
};
using TaskActor = Accepts<Offer, Waiting, Observed, Stop, Recall, Judged, Tick, Loaded<std::optional<Task>>,
                          Written, Retry>;
inline Address<TaskActor> task_address(TaskId task) { return {text("task/{}", task)}; }

// Supervisor

struct Judge {
  SharedPlan plan;
  Attempt attempt;
  std::vector<Replica> replicas;
  Reply<Verdict> done;
};
using SupervisorActor = Accepts<Judge>;
inline Address<SupervisorActor> supervisor_address(TaskId task) { return {text("supervisor/{}", task)}; }

// Node

struct Assign {
  TaskId task;
  Incarnation from;
  Assignment assignment;
};
using NodeActor = Accepts<Assign, Frame, Loaded<Roster>, Written, Flush, Resend, Retry>;
inline Address<NodeActor> node_address(const NodeName& node) { return {text("node/{}", node)}; }

}  // namespace troupe
