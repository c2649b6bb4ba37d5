#include <mutex>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/scheduling/entitlement.hpp"
#include "runtime/scheduling/probes.hpp"
#include "runtime/supervision/probe_task.hpp"
#include "runtime/views/bisect_view.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {

namespace {

// Carries events from the actors' threads to the client. The bisect lasts no longer than this.
class BisectStream final : public Stream {
 public:
  BisectStream(Clock& clock, std::function<void()> wake) : clock_(clock), wake_(std::move(wake)) {}

  [[nodiscard]] std::function<void(const BisectEvent&)> inlet() const {
    return [shared = shared_, wake = wake_](const BisectEvent& event) {
      const std::scoped_lock lock(shared->mutex);
      shared->unsent += server_event(to_value(event));
      shared->over = shared->over || !event.progress;
      wake();
    };
  }

  [[nodiscard]] const Lifetime& lifetime() const { return lifetime_; }

  Flow next(std::string& out) override {
    // Over TCP, only a write shows that the client has gone. An empty line is no event.
    beat_ = clock_.after(1s, wake_);
    const std::scoped_lock lock(shared_->mutex);
    out = shared_->unsent.empty() ? "\n" : std::exchange(shared_->unsent, {});
    return shared_->over ? Flow::Done : Flow::Wait;
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::string unsent;
    bool over = false;
  };

  Clock& clock_;
  std::function<void()> wake_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Lifetime lifetime_ = std::make_shared<bool>();
  Lifetime beat_;
};

// Puts the task's nodes and project in the request.
void take_from_task(BisectRequest& request, const Snapshot& snapshot, const Call& call) {
  const TaskState state =
      find_task(snapshot, {.who = call.who, .action = call.action, .subject = request.task.value_or("")});
  refuse_array(state);
  TaskReader reader(snapshot);
  const std::vector<Attempt> attempts = reader.attempts(state.id);
  if (attempts.empty()) {
    throw Failure(Fault::Conflict,
                  text("task {} was never placed, so it has no nodes; give --nodes", state.id));
  }
  for (const NodeName& node : attempts.back().nodes) request.nodes.each.push_back(node.value);
  if (!request.project) request.project = if_any(reader.plan(state)->project);
}

std::vector<Node> nodes_named(const Strings& names, const Snapshot& snapshot) {
  std::vector<Node> nodes;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    if (seen.size() > most_bisected_nodes) {
      throw Failure(Fault::Invalid, text("a bisect takes at most {} nodes; split them", most_bisected_nodes));
    }
    auto node = read_node(snapshot, {name});
    if (!node)
      throw Failure(Fault::NotFound, text("there is no node {}; `troupe nodes` lists them", in_quotes(name)));
    if (!nodes.empty() && node->pool != nodes.front().pool) {
      throw Failure(Fault::Conflict,
                    text("{} is in pool {} and {} in pool {}; bisect each pool's nodes apart",
                         nodes.front().name, nodes.front().pool, name, node->pool));
    }
    nodes.push_back(std::move(*node));
  }
  return nodes;
}

// Where the caller had no say, it takes what the pool allows.
void suit_pool(ProbeRecipe& recipe, const Pool& pool) {
  const Entitlement allowed = entitlement_of(pool, recipe.owner, recipe.plan.project);
  recipe.priority = std::min(recipe.priority, allowed.max_priority);
  recipe.time_limit = std::min(recipe.time_limit, pool.max_time_limit.value_or(recipe.time_limit));
  if (!allowed.classes.empty() && std::ranges::count(allowed.classes, TaskClass::Standard) == 0) {
    recipe.plan.task_class = allowed.classes.front();
  }
  if (std::ranges::count(pool.types, WorkloadType::Pytorch) != 0) recipe.plan.type = WorkloadType::Pytorch;
}

BisectOrder order_of(Service& service, const Call& call) {
  BisectRequest request = read_bisect(call.body);
  const auto snapshot = service.store->snapshot();
  if (request.task) take_from_task(request, *snapshot, call);
  const std::vector<Node> nodes = nodes_named(request.nodes.each, *snapshot);
  BisectOrder order{.recipe = {.owner = call.who.user,
                               .command = request.probe,
                               .resources = {.gpus = request.gpus},
                               .plan = {.pool = nodes.at(0).pool,
                                        .project = request.project.value_or(""),
                                        .workdir = request.workdir.value_or(service.home_of(call.who.user)),
                                        .inherited_env = std::move(request.inherited_env)}},
                    .by_administrator = call.who.administrator};
  order.nodes.reserve(nodes.size());
  for (const Node& node : nodes) order.nodes.push_back(node.name);

  ProbeRecipe& recipe = order.recipe;
  const SharedConfig config = service.system->config();
  check_project(call.who, recipe.plan.project, *config);
  if (const Pool* pool = config->find_pool(recipe.plan.pool)) suit_pool(recipe, *pool);
  recipe.time_limit = request.time_limit.value_or(recipe.time_limit);
  NodeGroup largest = order.nodes;
  largest.resize(std::min(2 + (nodes.size() % 2), nodes.size()));
  ResolvedTask sample = probe_task(recipe, largest, "");
  must(fit_to_pools(sample, call.who.user, *config));

  NodeRules rules = service.system->rulebook().added;
  rules.policies.insert(rules.policies.end(), config->node_policies.begin(), config->node_policies.end());
  must(check_probed_nodes(order, nodes, rules, service.clock->now()));
  return order;
}

}  // namespace

void bisect_nodes(Service& service, const Call& call, const Reply<Answer>& done) {
  must(authorize(call.who, Action::Submit));
  BisectOrder order = order_of(service, call);
  record(service, call.trail);
  const auto stream = std::make_shared<BisectStream>(*service.clock, call.wake);
  const auto send = stream->inlet();
  service.system->bisect(
      std::move(order), stream->lifetime(), [send](const std::string& line) { send({.progress = line}); },
      Reply<BisectReport>([send](const Result<BisectReport>& report) {
        send(report ? BisectEvent{.result = *report} : BisectEvent{.error = report.error().message});
      }));
  done(Answer{.stream = stream});
}

}  // namespace troupe
