#include "runtime/scheduling/wait.hpp"

#include "runtime/base/format.hpp"

namespace troupe {
namespace {

using Kind = Shortage::Kind;

std::string amount(Kind kind, const Resources& resources) {
  if (kind == Kind::Gpus) return describe(resources.gpus);
  if (kind == Kind::Cpus) return describe(resources.cpus);
  return text("{} of memory", resources.memory);
}

std::string subject(const Shortage& shortage, const TaskPlan& plan) {
  return shortage.role != nullptr && plan.roles.size() > 1 ? "role " + shortage.role->name : "it";
}

// "2 replicas of 8 GPUs, 1 CPU"
std::string shape(const Role& role) {
  return text("{} of {}", counted(role.replicas, "replica"), describe(role.resources));
}

// The resource of which one replica needs more than any node has.
std::optional<Kind> oversize(const Shortage& shortage) {
  if (shortage.role == nullptr || shortage.kind == Kind::NoNode) return std::nullopt;
  const Resources& size = shortage.role->resources;
  if (size.gpus > shortage.largest.gpus) return Kind::Gpus;
  if (size.cpus > shortage.largest.cpus) return Kind::Cpus;
  if (size.memory > shortage.largest.memory) return Kind::Memory;
  return std::nullopt;
}

std::string constraint(const Shortage& shortage, const TaskPlan& plan, std::string_view has) {
  const Role* role = shortage.role;
  if (shortage.kind == Kind::NoNode) {
    const bool by_model = role != nullptr && !role->gpu_models.empty();
    return text("pool {} has no {} that it may use", plan.pool,
                by_model ? "node with " + join(role->gpu_models, " or ") + " GPUs" : "node");
  }
  if (shortage.kind != Kind::Shape) {
    return text("{} needs {} in all, and pool {} has {}{}", subject(shortage, plan),
                amount(shortage.kind, shortage.needed), plan.pool, amount(shortage.kind, shortage.available),
                has);
  }
  if (role == nullptr) return text("its roles do not fit together on the nodes of pool {}", plan.pool);
  return text("{} needs {}, and the nodes of pool {} have room for {}", subject(shortage, plan), shape(*role),
              plan.pool, shortage.room_for);
}

Strings fewer_replicas(const Shortage& shortage, const TaskPlan& plan, std::string_view outcome) {
  if (plan.roles.size() != 1 || shortage.room_for == 0) return {};
  return {text("Submit it with --replicas {}: that many {}.", shortage.room_for, outcome)};
}

std::string_view awaited(Kind kind) {
  switch (kind) {
    case Kind::NoNode: return "a ready node";
    case Kind::Gpus: return "free GPUs";
    case Kind::Cpus: return "free CPUs";
    case Kind::Memory: return "free memory";
    case Kind::Shape: break;
  }
  return "room for whole replicas";
}

}  // namespace

Wait never_fits(const Shortage& shortage, const TaskPlan& plan) {
  Wait wait{.remedies = fewer_replicas(shortage, plan, "fit the pool")};
  if (const auto kind = oversize(shortage)) {
    wait.summary =
        text("no node could ever hold it: a replica needs {}, and the largest node of pool {} has {}",
             amount(*kind, shortage.role->resources), plan.pool, amount(*kind, shortage.largest));
    wait.remedies.push_back(text("Ask for at most {} for each replica.", amount(*kind, shortage.largest)));
  } else {
    wait.summary = "the nodes could never hold it, even if empty: " + constraint(shortage, plan, "");
  }
  wait.detail = wait.summary + "; it holds up no other task";
  wait.remedies.emplace_back("Add nodes that are large enough; `troupe nodes` shows the present ones.");
  return wait;
}

Wait no_room(const Shortage& shortage, const TaskPlan& plan, const Ledger& ledger) {
  Wait wait{.reason = shortage.kind == Kind::Shape ? Reason::Fragmentation : Reason::InsufficientResources,
            .summary = text("waiting for {} in pool {}", awaited(shortage.kind), plan.pool),
            .detail = constraint(shortage, plan, " free"),
            .remedies = fewer_replicas(shortage, plan, "fit in the free room")};
  Strings holders;
  for (const auto& [task, placement] : ledger.holdings()) holders.push_back(text("{}", task));
  if (!holders.empty()) {
    wait.remedies.push_back(text("Wait for or stop the {} that hold{} the pool: {}.",
                                 holders.size() == 1 ? "task" : "tasks", holders.size() == 1 ? "s" : "",
                                 abridged(holders, 8)));
  }
  return wait;
}

Wait behind(TaskId first) {
  return {.reason = Reason::Reserved,
          .summary = "waiting for its turn: the free room is kept for a task ahead of it",
          .detail = text("it would fit, but the free room is kept for task {}, which is ahead of it", first),
          .remedies = {text("See what that task waits for: troupe why {}", first),
                       "Submit it with a higher --priority than that task has."}};
}

Wait needs_absent_nodes(const TaskPlan& plan, const Ledger& ledger) {
  Strings absent;
  for (const auto& [name, entry] : ledger.nodes()) {
    if (entry.node.status != NodeStatus::Ready) {
      absent.push_back(text("{} is {}", name, entry.node.status));
    } else if (!entry.node.strays.empty()) {
      absent.push_back(text("{} has stray replicas", name));
    }
  }
  const std::string summary = text("waiting for nodes of pool {} that take no work now", plan.pool);
  return {.summary = summary,
          .detail = text("{}: {}; it holds up no other task", summary, abridged(absent, 8)),
          .remedies = {"See what is wrong with them: troupe nodes",
                       "An administrator opens a cordoned node with `troupe admin uncordon NODE`."}};
}

}  // namespace troupe
