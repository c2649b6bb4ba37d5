#include "runtime/scheduling/advice.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/scheduling/entitlement.hpp"
#include "runtime/scheduling/placement.hpp"
#include "runtime/scheduling/what_if.hpp"

namespace troupe {

namespace {

std::string outcome(Prospect prospect) {
  if (prospect == Prospect::Waits) return "would fit the pool, and wait its turn";
  return prospect == Prospect::Starts ? "would start now" : "would start by preempting other work";
}

// Tries each change on a copy, and offers those that help.
class Adviser {
 public:
  Adviser(const Claim& claim, const TaskSettings& settings, const PoolCopies& pools,
          const ClusterConfig& config, Wait& wait)
      : claim_(claim),
        task_{.settings = settings, .plan = *claim.plan},
        pools_(pools),
        home_(*pools.at(claim.plan->pool)),
        config_(config),
        wait_(wait),
        goal_(wait.position ? Prospect::Preempts : Prospect::Waits) {
    task_.plan.env.clear();
    task_.plan.inherited_env.clear();
    task_.plan.fallback_pools.clear();
  }

  void run() {
    try_priority();
    try_time_limit();
    try_fewer_replicas();
    try_smaller_replicas();
    try_specs();
    try_classes();
    try_pools();
    try_looser();
    try_without_policies();
    try_with_all_nodes();
    try_stopping_own();
  }

 private:
  using Change = std::function<void(ResolvedTask&)>;

  [[nodiscard]] Prospect submitted(const Change& change) const {
    ResolvedTask task = task_;
    change(task);
    const auto pool = pools_.find(task.plan.pool);
    if (pool == pools_.end() || !fit_to_pools(task, claim_.owner, config_)) return Prospect::Hopeless;
    return prospect_of(task, claim_.owner, *pool->second, claim_.task);
  }

  bool offer(const Strings& options, const Change& change) {
    const Prospect prospect = submitted(change);
    if (prospect < goal_) return false;
    wait_.remedies.push_back(
        {.message = text("Submit it with {} in its place: it {}.", shell_words(options), outcome(prospect)),
         .options = options});
    return true;
  }

  // For a change around the task, which keeps its place.
  bool offer_command(const std::string& what, const std::string& command,
                     const std::function<void(PoolManager&)>& change) {
    PoolManager pool = home_;
    change(pool);
    const Prospect prospect = prospect_of(claim_.task, std::move(pool));
    if (prospect >= goal_) {
      wait_.remedies.push_back({.message = text("{}, and it {}: troupe {}", what, outcome(prospect), command),
                                .command = command});
    }
    return prospect >= goal_;
  }

  void try_priority() {
    for (const Priority priority : {Priority::Medium, Priority::High}) {
      if (priority <= claim_.priority || !check_change(task_.plan, claim_.owner, priority, {}, config_)) {
        continue;
      }
      Claim raised = claim_;
      raised.priority = priority;
      if (offer_command("Raise its priority", text("update {} --priority {}", claim_.task, priority),
                        [&](PoolManager& pool) { pool.set_claim(raised); })) {
        return;
      }
    }
  }

  void try_time_limit() {
    if (wait_.reason != Reason::Reserved) return;
    // With a margin, since the gap shrinks while its owner reads this.
    constexpr auto limits = std::to_array<Duration>(
        {1s, 5s, 15s, 30s, 1min, 5min, 15min, 30min, 1h, 2h, 4h, 8h, 12h, 24h, 48h, 168h});
    const auto limit_to = [&](PoolManager& pool, Duration limit) {
      Claim shorter = claim_;
      shorter.time_left = limit;
      pool.set_claim(std::move(shorter));
    };
    const std::uint32_t count = highest(limits.size(), [&](std::uint32_t place) {
      PoolManager pool = home_;
      limit_to(pool, limits.at(place - 1) * 5 / 4);
      return prospect_of(claim_.task, std::move(pool)) == Prospect::Starts;
    });
    if (count == 0 || claim_.returning ||
        !check_change(task_.plan, claim_.owner, {}, limits.at(count - 1), config_)) {
      return;
    }
    const Duration limit = limits.at(count - 1);
    offer_command(text("If {} is enough for it, say so", limit),
                  text("update {} --time-limit {}", claim_.task, limit),
                  [&](PoolManager& pool) { limit_to(pool, limit); });
  }

  void try_fewer_replicas() {
    if (task_.plan.roles.size() != 1) return;
    const auto with = [](std::uint32_t count) {
      return [count](ResolvedTask& task) { task.plan.roles.front().replicas = count; };
    };
    const std::uint32_t most = highest(task_.plan.replica_count() - 1,
                                       [&](std::uint32_t count) { return submitted(with(count)) >= goal_; });
    if (most > 0) offer({"--replicas", text("{}", most)}, with(most));
  }

  void try_smaller_replicas() {
    if (task_.plan.roles.size() != 1 || !task_.plan.specs.empty()) return;
    const Resources& size = task_.plan.roles.front().resources;
    const auto search = [&](const std::string& option, auto member, auto unit) {
      const auto with = [&](std::uint32_t count) {
        return [=](ResolvedTask& task) { task.plan.roles.front().resources.*member = unit * count; };
      };
      const auto below =
          static_cast<std::uint32_t>(std::max<std::int64_t>(((size.*member).value - 1) / unit.value, 0));
      const std::uint32_t most =
          highest(below, [&](std::uint32_t count) { return submitted(with(count)) >= goal_; });
      if (most > 0) offer({option, option == "--memory" ? text("{}Gi", most) : text("{}", most)}, with(most));
    };
    search("--gpus", &Resources::gpus, one_gpu);
    search("--cpus", &Resources::cpus, one_cpu);
    search("--memory", &Resources::memory, one_gibibyte);
  }

  void try_specs() {
    if (task_.plan.footprint.exclusive) return;
    int offered = 0;
    for (const PoolSpec& spec : home_.state().pool.specs) {
      const bool alike = static_cast<bool>(spec.amounts().gpus) == static_cast<bool>(task_.plan.total().gpus);
      if (offered == 3 || !alike || std::ranges::count(task_.plan.specs, spec.name, &Spec::name) != 0) {
        continue;
      }
      const bool helps = offer({"--spec", spec.name}, [&](ResolvedTask& task) {
        task.plan.specs = {{.name = spec.name}};
        for (Role& role : task.plan.roles) role.from_spec = true;
      });
      offered += helps ? 1 : 0;
    }
  }

  // The safest class that helps.
  void try_classes() {
    for (const TaskClass other : {TaskClass::Standard, TaskClass::Spot, TaskClass::Idle}) {
      if (other == task_.plan.task_class ||
          !offer({"--class", text("{}", other)}, [&](ResolvedTask& task) { task.plan.task_class = other; })) {
        continue;
      }
      if (!counts_toward_quota(other)) wait_.remedies.back().message += " It could be preempted.";
      return;
    }
  }

  void try_pools() {
    int offered = 0;
    for (const auto& [name, pool] : pools_) {
      const auto move = [&name = name](ResolvedTask& task) { task.plan.pool = name; };
      if (offered < 3 && name != task_.plan.pool && offer({"--pool", name.value}, move)) ++offered;
    }
  }

  void try_looser() {
    if (task_.plan.network != NetworkNeed{}) {
      offer({"--network-group", "prefer"}, [](ResolvedTask& task) { task.plan.network = {}; });
    }
    if (!task_.plan.exclude.empty()) {
      offer({"--exclude", ""}, [](ResolvedTask& task) { task.plan.exclude.clear(); });
    }
    if (!task_.plan.footprint.nodes.empty()) {
      offer({"--nodelist", ""}, [](ResolvedTask& task) { task.plan.footprint.nodes.clear(); });
    }
    if (!task_.plan.specs.empty() || task_.plan.largest_role().gpu_models.empty()) return;
    std::set<std::string> models;
    for (const NodeNumber node : home_.state().ledger.nodes()) {
      models.insert(home_.state().ledger.node(node).capacity.gpu_model);
    }
    models.erase("");
    if (models.empty()) return;
    const Strings all(models.begin(), models.end());
    offer({"--gpu-model", join(all, ",")}, [&](ResolvedTask& task) {
      for (Role& role : task.plan.roles) role.gpu_models = all;
    });
  }

  void try_without_policies() {
    if (wait_.policies.empty()) return;
    NodeRules rules = home_.state().rules;
    bool own = true;
    std::erase_if(rules.policies, [&](const NodePolicy& policy) {
      const bool in_the_way = std::ranges::count(wait_.policies, policy.name) != 0;
      own = own && (!in_the_way || policy.owner == claim_.owner);
      return in_the_way;
    });
    offer_command(text("{} {}", own ? "Delete your" : "Have an administrator delete the",
                       wait_.policies.size() == 1 ? "policy" : "policies"),
                  "policy rm " + join(wait_.policies, " "),
                  [&](PoolManager& pool) { pool.configure(pool.state().pool, rules); });
  }

  void try_with_all_nodes() {
    std::vector<Node> closed;
    Strings names;
    for (const NodeNumber number : home_.state().ledger.nodes()) {
      const Node& node = home_.state().ledger.node(number);
      if (node.status != NodeStatus::Cordoned && node.status != NodeStatus::Draining) continue;
      closed.push_back(node);
      closed.back().status = NodeStatus::Ready;
      names.push_back(node.name.value);
    }
    if (closed.empty() || closed.size() > 16) return;
    offer_command("Have an administrator open the closed nodes", "admin uncordon " + join(names, " "),
                  [&](PoolManager& pool) {
                    for (const Node& node : closed) pool.set_node(node);
                  });
  }

  void try_stopping_own() {
    std::vector<TaskId> own;
    for (const Occupant& occupant : wait_.occupants) {
      if (occupant.owner == claim_.owner) own.push_back(occupant.task);
    }
    const auto without = [&](PoolManager& pool, std::size_t count) {
      for (std::size_t index = 0; index < count; ++index) pool.set_claim({{}, own[index]});
    };
    const auto total = static_cast<std::uint32_t>(own.size());
    const std::uint32_t needless = highest(total, [&](std::uint32_t place) {
      PoolManager pool = home_;
      without(pool, total + 1 - place);
      return prospect_of(claim_.task, std::move(pool)) == Prospect::Starts;
    });
    if (needless == 0) return;
    Strings ids;
    for (std::size_t index = 0; index < total + 1 - needless; ++index) ids.push_back(text("{}", own[index]));
    offer_command(ids.size() == 1 ? "Stop a task of yours" : "Stop tasks of yours", "stop " + join(ids, " "),
                  [&](PoolManager& pool) { without(pool, ids.size()); });
  }

  const Claim& claim_;
  ResolvedTask task_;
  const PoolCopies& pools_;
  const PoolManager& home_;
  const ClusterConfig& config_;
  Wait& wait_;
  Prospect goal_;  // For a task that can never start, a place in the queue is help enough.
};

}  // namespace

std::optional<Wait> advise(TaskId task, const TaskSettings& settings, const PoolName& pool,
                           const PoolCopies& pools, const ClusterConfig& config) {
  const auto home = pools.find(pool);
  auto wait = home == pools.end() ? std::nullopt : home->second->explain(task);
  if (!wait) return wait;
  wait->estimated_start = forecast(task, *home->second);
  if (wait->reason != Reason::Preempting) {
    Adviser(*home->second->claim_of(task), settings, pools, config, *wait).run();
  }
  return wait;
}

}  // namespace troupe
