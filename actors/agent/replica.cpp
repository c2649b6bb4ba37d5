#include "actors/agent/messages.hpp"
#include "actors/common/shell.hpp"

namespace troupe {
namespace {

class ReplicaShell {
 public:
  ReplicaShell(Self<ReplicaActor> self, const Machine* machine, const RunKey& key)
      : self_(std::move(self)),
        host_(*machine->host),
        agent_(agent_address(machine->name)),
        key_(key),
        state_(key, machine->name),
        told_{.key = key} {
    host_.attach(key_, self_.callback<StatusChanged>());
    self_.send(agent_, Hello{key_});
  }

  void on(RunOrder order) {
    state_.order(std::move(order));
    advance();
  }

  void on(StatusChanged changed) {
    state_.status(std::move(changed.status));
    advance();
  }

  void on(const StepDone& done) {
    state_.step_done(done.result, self_.now());
    advance();
  }

  void on(Reached reached) {
    state_.reach(std::move(reached.milestone));
    advance();
  }

  void on(Repeat /*repeat*/) {
    if (!retired_) self_.send(agent_, Seen{told_});
  }

  void on(const DiscardDone& done) {
    if (!done.result) self_.warn(done.result.error().message);
    retired_ = true;
    self_.retire();
    self_.send(agent_, Discarded{key_});
  }

  [[nodiscard]] Facts facts() const {
    const RunStatus& process = told_.process;
    return {{"task", fact(key_.task)},
            {"replica", fact(key_.replica)},
            {"attempt", fact(key_.attempt)},
            {"agent", agent_.name},
            {"prepared", fact(told_.prepared)},
            {"activity", told_.activity},
            {"pid", process.started ? fact(process.started->pid) : "none"},
            {"frozen", fact(process.frozen)},
            {"exit", process.exit ? describe(*process.exit) : "none"}};
  }

 private:
  void advance() {
    if (retired_) return;
    ReplicaAction action = state_.next(self_.now());
    if (auto* step = std::get_if<PreparationStep>(&action)) {
      step->tell = self_.callback<Reached>();
      host_.prepare(*step, self_.reply<StepDone>());
    }
    if (auto* launch = std::get_if<Launch>(&action)) host_.launch(std::move(*launch));
    if (const auto* stop = std::get_if<StopRun>(&action)) {
      host_.stop(key_);
      if (stop->grace) host_.kill_after(key_, *stop->grace);
    }
    if (std::holds_alternative<DiscardRun>(action)) host_.discard(key_, self_.reply<DiscardDone>());
    if (state_.observation() == told_) return;
    told_ = state_.observation();
    self_.send(agent_, Seen{told_});
  }

  Self<ReplicaActor> self_;
  Host& host_;
  Address<AgentActor> agent_;
  RunKey key_;
  ReplicaState state_;
  Observation told_;
  bool retired_ = false;
};

}  // namespace

void start_replica(Directory& directory, const Machine* machine, const RunKey& key) {
  start_actor<ReplicaShell>(directory, replica_address(machine->name, key), agent_address(machine->name).name,
                            machine, key);
}

}  // namespace troupe
