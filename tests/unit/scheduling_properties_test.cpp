#include "runtime/base/format.hpp"
#include "runtime/lifecycle/admission.hpp"
#include "runtime/scheduling/what_if.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/pool_bench.hpp"
#include "tests/support/property.hpp"

namespace troupe {

namespace {

template <class... Words>
std::string one_of(Words... words) {
  return *rc::gen::element<std::string>(words...);
}

std::string random_role() {
  return text("{{replicas: {}, resources: {{gpus: {}, cpus: {}, memory: {}Gi}}}}", pick(1, 3),
              one_of("0", "0.3", "0.5", "1", "1", "2", "4", "8"), pick(1, 6), pick(1, 20));
}

std::string random_task() {
  return text("roles: {{a: {}{}}}\nclass: {}\npriority: {}\nproject: {}\nnetwork_group: {}\n{}\n{}",
              random_role(), pick(0, 3) == 0 ? ", b: " + random_role() : "",
              one_of("guaranteed", "standard", "standard", "spot", "idle"), one_of("low", "medium", "high"),
              one_of("nlp", "vision"), one_of("prefer", "prefer", "prefer", "require", "a"),
              one_of("", "time_limit: 5m", "time_limit: 1h"),
              one_of("", "", "", "", "spread: true", "nodes: [n1, n3]", "spread: true\nnodes: [n2, n3, n4]"));
}

// A random pool under random work. It adds up what is held afresh, apart from the manager.
class Churn {
 public:
  Churn()
      : nodes_(random_nodes()),
        bench(nodes_,
              text("preemption: {}, spot_protection: {}, {}", one_of("spot", "priority", "none"),
                   one_of("0s", "3m"),
                   one_of("", "quota: {gpus: 10}", "user_quota: {gpus: 6, memory: 60Gi}",
                          "quota: {cpus: 24}, projects: {nlp: {gpus: 8}}")),
              one_of("", "node_policies: [{name: p, nodes: [n1], users: [bo]}]",
                     "node_policies: [{name: p, effect: allow, mode: preferred, nodes: [n2]}]")) {}

  void step() {
    if (pick(0, 2) > 0) submit();
    if (!bench.held.empty() && pick(0, 2) == 0) {
      bench.finish(std::next(bench.held.begin(), pick(0, static_cast<int>(bench.held.size()) - 1))->first);
    }
    bench.pass(1min * pick(0, 4));
    decide();
  }

  void decide() {
    const auto evicted_before = bench.evicted;
    for (const std::uint64_t id : bench.decide()) check_whole(bench.held.at(id));
    check_nodes();
    check_quotas();
    for (const auto& [victim, by] : bench.evicted) {
      if (!evicted_before.contains(victim)) check_needed(victim, by);
    }
  }

 private:
  void submit() {
    ResolvedTask task = task_from("command: train\npool: default\n" + random_task());
    if (task.plan.roles.size() == 1 && pick(0, 7) == 0) {
      task.plan.footprint.exclusive = task.plan.footprint.spread = true;
      if (!size_to_nodes(task.plan, nodes_)) return;
    }
    std::ignore = bench.try_submit(++last_, std::move(task), {one_of("ana", "bo")});
  }

  static std::vector<Node> random_nodes() {
    std::vector<Node> nodes;
    for (int count = pick(1, 5); count > 0; --count) {
      nodes.push_back(make_node(text("n{}", count), pick(2, 8), 6 * pick(1, 4), pick(24, 96)));
      nodes.back().network_group = one_of("a/1", "a/2", "b/1");
    }
    return nodes;
  }

  void check_whole(const Claim& claim) const {
    const Footprint& footprint = claim.plan->footprint;
    RC_ASSERT(claim.placement.size() == claim.plan->replica_count());
    for (std::uint32_t index = 0; index < claim.plan->replica_count(); ++index) {
      const Slot& slot = claim.placement[index];
      Resources size = claim.plan->role_of({index}).resources;
      if (footprint.exclusive) {
        const Capacity& whole = std::ranges::find(nodes_, slot.node, &Node::name)->capacity;
        size = {.gpus = one_gpu * std::ssize(whole.gpus), .cpus = whole.cpus, .memory = size.memory};
      }
      RC_ASSERT(slot.resources == size);
      RC_ASSERT(std::ssize(slot.gpus) == slot.resources.cards());
      if (footprint.spread) RC_ASSERT(std::ranges::count(claim.placement, slot.node, &Slot::node) == 1);
      if (!footprint.nodes.empty()) RC_ASSERT(std::ranges::count(footprint.nodes, slot.node) == 1);
    }
  }

  [[nodiscard]] bool overfull(const std::vector<Slot>& slots) const {
    return std::ranges::any_of(nodes_, [&](const Node& node) {
      Resources used;
      std::map<GpuId, Gpus> gpus;
      for (const Slot& slot : slots) {
        if (slot.node != node.name) continue;
        used += slot.resources;
        for (const GpuId gpu : slot.gpus) gpus[gpu] += slot.resources.card_share();
      }
      return used.cpus > node.capacity.cpus || used.memory > node.capacity.memory ||
             std::ranges::any_of(gpus, [&](const auto& gpu) {
               return gpu.second > one_gpu || gpu.first.value >= node.capacity.gpus.size();
             });
    });
  }

  void check_nodes() const {
    std::vector<Slot> slots;
    for (const auto& [id, claim] : bench.held) {
      slots.insert(slots.end(), claim.placement.begin(), claim.placement.end());
    }
    RC_ASSERT(!overfull(slots));
  }

  void check_quotas() const {
    const Pool& pool = bench.config.pools.front();
    Resources all;
    std::map<std::string, Resources> by_name;
    for (const auto& [id, claim] : bench.held) {
      if (!counts_toward_quota(claim.plan->task_class)) continue;
      Resources total;
      for (const Slot& slot : claim.placement) total += slot.resources;
      RC_ASSERT(!pool.quota.short_of({}, all += total));
      RC_ASSERT(!pool.quota_of(claim.owner).short_of({}, by_name[claim.owner.value] += total));
      RC_ASSERT(
          !pool.quota_of_project(claim.plan->project).short_of({}, by_name[claim.plan->project] += total));
    }
  }

  // The preemptor starts once its victims are gone, and could not have taken that room beside this one.
  void check_needed(std::uint64_t victim, std::uint64_t by) const {
    const PoolState& state = bench.manager.state();
    if (bench.held.contains(by)) RC_FAIL("it started elsewhere in the same moment");
    const std::vector<TaskId>& victims = state.promises.at({by}).victims;
    PoolBench after = bench;
    for (const TaskId task : victims) after.finish(task.value);
    RC_ASSERT(std::ranges::count(after.decide(), by) == 1);

    std::vector<Slot> slots;
    for (const auto& [task, holder] : state.ledger.holders()) {
      if (task.value == victim || std::ranges::count(victims, task) == 0) {
        slots.insert(slots.end(), holder->placement.begin(), holder->placement.end());
      }
    }
    const Pool& pool = state.pool;
    const bool for_quota = counts_toward_quota(bench.held.at(victim).plan->task_class) &&
                           (pool.quota != Quota{} || pool.user_quota != Quota{});
    RC_ASSERT(for_quota || overfull(slots));
  }

  std::vector<Node> nodes_;
  std::uint64_t last_ = 0;

 public:
  PoolBench bench;
};

// As a person would follow it.
void follow(const Remedy& remedy, std::uint64_t id, PoolBench bench) {
  const Strings words = remedy.options.empty()
                            ? split(remedy.message.substr(remedy.message.find("troupe ") + 7), ' ')
                            : remedy.options;
  ResolvedTask task = bench.tasks.at(id);
  Claim claim = bench.waiting.at(id);
  Role& role = task.plan.roles.front();
  if (words[0] == "--replicas") role.replicas = std::stoul(words[1]);
  if (words[0] == "--gpus") role.resources.gpus = must(parse_gpus(words[1]));
  if (words[0] == "--cpus") role.resources.cpus = must(parse_cpus(words[1]));
  if (words[0] == "--memory") role.resources.memory = must(parse_bytes(words[1]));
  if (words[0] == "--class") task.plan.task_class = from_name<TaskClass>(words[1]).value();
  if (words[0] == "--network-group") task.plan.network = {};
  if (words[0] == "--nodelist") task.plan.footprint.nodes.clear();
  if (words[0] == "policy") bench.manager.configure(bench.config.pools.front(), {});
  for (std::size_t index = 1; words[0] == "stop" && index < words.size(); ++index) {
    bench.finish(std::stoul(words[index]));
  }
  if (words[0] == "update") {
    if (words[2] == "--priority") claim.priority = from_name<Priority>(words[3]).value();
    if (words[2] == "--time-limit") claim.time_left = must(parse_duration(words[3]));
    bench.manager.set_claim(claim);
  }
  if (!remedy.options.empty()) {
    bench.finish(id);
    bench.decide();
    id = 1000;
    must(bench.try_submit(id, task, claim.owner));
  }

  bench.decide();
  if (remedy.message.find("start now") != std::string::npos) RC_ASSERT(bench.held.contains(id));
  const bool soon = remedy.message.find("wait its turn") == std::string::npos;
  while (!bench.held.contains(id) && !(soon ? bench.evicted.empty() : bench.held.empty())) {
    bench.finish(soon ? bench.evicted.begin()->first : bench.held.begin()->first);
    bench.decide();
  }
  RC_ASSERT(bench.held.contains(id));
}

}  // namespace

TEST_CASE(
    "nothing is oversubscribed, gangs are whole, no eviction is useless, and all that can start does in the "
    "end") {
  check_property(
      [] {
        Churn churn;
        PoolBench& bench = churn.bench;
        for (int step = 0; step < 40; ++step) churn.step();
        while (!bench.held.empty()) {
          bench.finish(bench.held.rbegin()->first);
          churn.decide();
        }
        const std::map<std::uint64_t, Claim> left = bench.waiting;
        for (const auto& [id, claim] : left) bench.finish(id);
        for (const auto& [id, claim] : left) {
          must(bench.try_submit(id, bench.tasks.at(id), claim.owner));
          RC_ASSERT(bench.decide().empty());
          bench.finish(id);
        }
        RC_ASSERT(bench.manager.idle());
        RC_ASSERT(bench.manager.state().tallies.used_by(Scope::Pool, "") == Resources{});
      },
      300);
}

TEST_CASE("every remedy that is offered works") {
  int followed = 0;
  check_property(
      [&] {
        Churn churn;
        for (int step = 0; step < 16; ++step) churn.step();
        for (const auto& [id, claim] : churn.bench.waiting) {
          for (const Remedy& remedy : churn.bench.why(id).remedies) {
            RC_LOG() << id << ": " << remedy.message << "\n";
            follow(remedy, id, churn.bench);
            ++followed;
          }
        }
      },
      150);
  CHECK(followed > 300);
}

}  // namespace troupe
