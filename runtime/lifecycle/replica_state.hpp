#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/model/preparation.hpp"
#include "runtime/model/protocol.hpp"

namespace troupe {

// What the Agent wants of one run.
struct RunOrder {
  DesiredReplica replica;
  std::optional<Goal> goal;  // None: the controller does not know the run, or has its exit on record.
  std::optional<Port> port;
  std::shared_ptr<const Gang> gang;
  Terms terms;
  bool leased = false;
  bool spared = false;  // It has no goal, but is left to run.
  bool owns_gpus = false;
  std::optional<Monitoring> monitoring;
  UserName owner;
  std::optional<Duration> grace;
  ImageDigest image;
  StorageRules storage;
};

struct StopRun {
  std::optional<Duration> grace;  // If it is to be shorter than its own.
};
struct DiscardRun {};
using ReplicaAction = std::variant<std::monostate, PreparationStep, Launch, StopRun, DiscardRun>;

// One run on its node. It starts from what the host knows, so a new run and an adopted one are alike.
class ReplicaState {
 public:
  ReplicaState(const RunKey& key, NodeName node) : node_(std::move(node)), seen_{.key = key} {}

  void order(RunOrder order) { order_ = std::move(order); }
  void status(RunStatus status);
  void step_done(const Result<Prepared>& result, Time now);

  void reach(Milestone milestone);

  // The next thing to ask of the host.
  ReplicaAction next(Time now);

  [[nodiscard]] const Observation& observation() const { return seen_; }

 private:
  ReplicaAction get_ready(const RunOrder& order);
  ReplicaAction begin_step(PreparationStep::Kind kind, const RunOrder& order);
  [[nodiscard]] bool alive() const { return (launched_ || seen_.process.started) && !seen_.process.exit; }

  NodeName node_;
  std::optional<RunOrder> order_;
  Observation seen_;
  Prepared prepared_;
  std::size_t steps_done_ = 0;
  bool attached_ = false;
  bool own_image_ = false;  // Its role's, which each replica looks up for itself.
  bool prodded_ = false;
  bool busy_ = false;
  bool discarding_ = false;
  bool launched_ = false;
  bool stopping_ = false;
};

}  // namespace troupe
