#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/indexes.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/lifecycle/roll_call.hpp"
#include "runtime/model/vitals.hpp"
#include "runtime/scheduling/arrivals.hpp"
#include "runtime/scheduling/pool_manager.hpp"

namespace troupe {
namespace {

class PoolShell {
 public:
  PoolShell(Self<PoolActor> self, const Controller* controller, const PoolName& name)
      : self_(std::move(self)), controller_(controller), name_(name), manager_({.name = name}) {
    on(Retry{});
  }

  void on(Retry /*retry*/) {
    load(self_, [name = name_](const Snapshot& snapshot) {
      return Roster{.nodes = read_nodes(snapshot),
                    .tasks = tasks_in(snapshot, Index::Pool, {name.value}),
                    .runs = TaskReader(snapshot).past_runs(name, 2000)};
    });
  }

  void on(const Loaded<Roster>& loaded) {
    if (retry_if_failed(self_, loaded.result, timer_)) return;
    catch_up();
    for (const PastRun& run : loaded.result->runs) manager_.remember(run);
    for (const Node& node : loaded.result->nodes) {
      if (node.pool == name_ && !told_of_.contains(node.name)) manager_.set_node(node);
    }
    roll_.expect(loaded.result->tasks);
    for (const TaskId task : roll_.missing()) self_.send(task_address(task), Recall{.pool = name_});
    flush_.request(self_);
  }

  void on(const Expect& expect) { arrivals_.expect(expect.tasks); }

  void on(Claim claim) {
    if (claim.ticket.pool == self_.incarnation()) enter(arrivals_.take(std::move(claim)));
  }

  void on(Overdue /*overdue*/) { enter(arrivals_.give_up()); }

  void on(const NodeChanged& changed) {
    if (!roll_.complete()) told_of_.insert(changed.node.name);
    changed.left ? manager_.remove_node(changed.node.name) : manager_.set_node(changed.node);
    flush_.request(self_);
  }

  void on(const Consult& consult) {
    if (decide()) consult.done(&manager_);
  }

  void on(Tick /*tick*/) {
    wake_at_.reset();
    decide();
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    decide();
  }

  void on(Reconfigured /*changed*/) {
    if (roll_.complete() && manager_.idle() && !controller_->config->get()->has_pool(name_)) self_.retire();
    flush_.request(self_);
  }

  [[nodiscard]] Facts facts() const {
    const PoolState& state = manager_.state();
    std::vector<NodeName> nodes;
    for (const NodeNumber node : state.ledger.nodes()) nodes.push_back(state.ledger.node(node).name);
    const auto tasks_of = [](const auto& by_task) {
      std::vector<TaskId> tasks;
      tasks.reserve(by_task.size());
      for (const auto& entry : by_task) tasks.push_back(entry.first);
      return fact(tasks);
    };
    return {{"name", fact(name_)},
            {"nodes", fact(nodes)},
            {"holding", tasks_of(state.ledger.holders())},
            {"preempting", tasks_of(state.promises)},
            {"queue", tasks_of(state.queue.entries())},
            {"typical_run", fact(state.history.typical(self_.now()))},
            {"awaited", fact(roll_.missing())}};
  }

 private:
  void enter(std::vector<Claim> claims) {
    catch_up();
    for (Claim& claim : claims) {
      roll_.heard(claim.task);
      manager_.set_claim(std::move(claim));
    }
    // A task that cannot speak must not hold up those after it.
    if (const auto awaited = arrivals_.awaited(); std::exchange(awaited_, awaited) != awaited) {
      patience_ = awaited ? self_.after<Overdue>(1s) : nullptr;
    }
    flush_.request(self_);
  }

  // With the clock, and with the configuration, which a submission may have seen before Reconfigured comes.
  void catch_up() {
    manager_.advance_to(self_.now());
    const auto latest = std::pair(controller_->config->get(), controller_->rules->get());
    if (std::exchange(configured_, latest) == latest) return;
    const auto& [config, added] = latest;
    NodeRules rules = *added;
    rules.policies.insert(rules.policies.end(), config->node_policies.begin(), config->node_policies.end());
    const Pool* pool = config->find_pool(name_);
    manager_.configure(pool != nullptr ? *pool : Pool{.name = name_}, std::move(rules));
  }

  bool decide() {
    if (controller_->paused || !roll_.complete()) return false;
    catch_up();
    const Uptime began = self_.uptime();
    const PoolDecisions decisions = manager_.decide();
    Vitals& vitals = *controller_->vitals;
    vitals.rounds.add(self_.uptime() - began);
    vitals.offers += decisions.offers.size();
    vitals.evictions += decisions.evictions.size();
    for (const Offer& offer : decisions.offers) self_.send(task_address(offer.task), offer);
    for (const RoomElsewhere& room : decisions.moves) self_.send(task_address(room.task), room);
    for (const Preempt& preempt : decisions.evictions) self_.send(task_address(preempt.task), preempt);
    for (const Waiting& waiting : manager_.announce()) self_.send(task_address(waiting.task), waiting);

    const Time due = std::min(manager_.next_change().value_or(Time::max()),
                              manager_.next_announcement().value_or(Time::max()));
    if (std::exchange(wake_at_, due) != due) {
      tick_ = due == Time::max() ? nullptr : self_.after<Tick>(due - self_.now());
    }
    return true;
  }

  Self<PoolActor> self_;
  const Controller* controller_;
  PoolName name_;
  PoolManager manager_;
  std::set<NodeName> told_of_;  // Their word is newer than the roster.
  RollCall roll_;
  Arrivals arrivals_;
  std::optional<TaskId> awaited_;
  Lifetime patience_;
  FlushLater flush_;
  Lifetime timer_;
  std::pair<SharedConfig, SharedRules> configured_;
  std::optional<Time> wake_at_;
  Lifetime tick_;
};

}  // namespace

void start_pool(Directory& directory, const Controller* controller, const PoolName& pool) {
  start_actor<PoolShell>(directory, pool_address(pool), cluster_address().name, controller, pool);
}

}  // namespace troupe
