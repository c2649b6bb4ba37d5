#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/indexes.hpp"
#include "runtime/lifecycle/roll_call.hpp"
#include "runtime/scheduling/pool_manager.hpp"

namespace troupe {
namespace {

class PoolShell {
 public:
  PoolShell(Self<PoolActor> self, const Controller* controller, const PoolName& name)
      : self_(std::move(self)), controller_(controller), name_(name), manager_(name) {
    on(Retry{});
  }

  void on(Retry /*retry*/) {
    load(self_, [name = name_](const Snapshot& snapshot) {
      return Roster{.nodes = read_nodes(snapshot), .tasks = tasks_in(snapshot, Index::Pool, {name.value})};
    });
  }

  void on(const Loaded<Roster>& loaded) {
    if (retry_if_failed(self_, loaded.result, timer_)) return;
    for (const Node& node : loaded.result->nodes) {
      if (node.pool == name_ && !told_of_.contains(node.name)) manager_.set_node(node);
    }
    roll_.expect(loaded.result->tasks);
    for (const TaskId task : roll_.missing()) self_.send(task_address(task), Recall{});
    flush_.request(self_);
  }

  void on(Claim claim) {
    if (claim.ticket.pool != self_.incarnation()) return;
    roll_.heard(claim.task);
    manager_.set_claim(std::move(claim));
    flush_.request(self_);
  }

  void on(const NodeChanged& changed) {
    if (!roll_.complete()) told_of_.insert(changed.node.name);
    changed.left ? manager_.remove_node(changed.node.name) : manager_.set_node(changed.node);
    flush_.request(self_);
  }

  void on(const Explain& explain) {
    decide();
    explain.done(manager_.explain(explain.task));
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    decide();
  }

  void on(Reconfigured /*changed*/) {
    if (roll_.complete() && manager_.idle() && !controller_->config->get()->has_pool(name_)) self_.retire();
  }

  [[nodiscard]] Facts facts() const {
    std::vector<NodeName> nodes;
    for (const auto& [name, entry] : manager_.ledger().nodes()) nodes.push_back(name);
    std::vector<TaskId> holders;
    for (const auto& [task, placement] : manager_.ledger().holdings()) holders.push_back(task);
    return {{"name", fact(name_)},
            {"nodes", fact(nodes)},
            {"holding", fact(holders)},
            {"queue", fact(manager_.queue())},
            {"awaited", fact(roll_.missing())}};
  }

 private:
  void decide() {
    if (controller_->paused || !roll_.complete()) return;
    const PoolDecisions decisions = manager_.decide();
    for (const Offer& offer : decisions.offers) self_.send(task_address(offer.task), offer);
    for (const RoomElsewhere& room : decisions.moves) self_.send(task_address(room.task), room);
    for (const Waiting& waiting : decisions.waits) self_.send(task_address(waiting.task), waiting);
  }

  Self<PoolActor> self_;
  const Controller* controller_;
  PoolName name_;
  PoolManager manager_;
  std::set<NodeName> told_of_;  // Their word is newer than the roster.
  RollCall roll_;
  FlushLater flush_;
  Lifetime timer_;
};

}  // namespace

void start_pool(Directory& directory, const Controller* controller, const PoolName& pool) {
  start_actor<PoolShell>(directory, pool_address(pool), cluster_address().name, controller, pool);
}

}  // namespace troupe
