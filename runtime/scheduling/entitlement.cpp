#include "runtime/scheduling/entitlement.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

[[noreturn]] void forbid(const std::string& message) { throw Failure(Fault::Forbidden, message); }

template <class Enum>
std::string listed(const std::vector<Enum>& values) {
  Strings words;
  for (const Enum value : values) words.emplace_back(name_of(value));
  return words.empty() ? "none" : join(words, ", ");
}

const Pool& pool_named(const PoolName& name, const ClusterConfig& config) {
  if (const Pool* pool = config.find_pool(name)) return *pool;
  Strings pools;
  for (const Pool& pool : config.pools) pools.push_back(pool.name.value);
  throw Failure(Fault::NotFound, text("there is no pool {}; this cluster has: {}", in_quotes(name.value),
                                      abridged(pools, 10)));
}

void check_priority(const Pool& pool, const UserName& owner, const std::string& project, Priority priority) {
  const Priority highest = entitlement_of(pool, owner, project).max_priority;
  if (priority <= highest) return;
  forbid(text("priority {} is above the highest that {} may use in pool {}; use --priority {}", priority,
              owner, pool.name, highest));
}

void check_time_limit(const Pool& pool, const std::optional<Duration>& limit) {
  if (!pool.max_time_limit || (limit && *limit <= *pool.max_time_limit)) return;
  forbid(text("{} is over pool {}'s longest time limit; use --time-limit {} or less",
              limit ? "a time limit of " + to_text(*limit) : "running with no time limit", pool.name,
              *pool.max_time_limit));
}

void check_rules(const Pool& pool, const ResolvedTask& task, const UserName& owner) {
  const TaskPlan& plan = task.plan;
  const Entitlement entitlement = entitlement_of(pool, owner, plan.project);
  if (!entitlement.admitted) {
    forbid(
        text("pool {} is only for the users and projects that it lists, and {} is not among them; choose "
             "another --pool or --project",
             pool.name, owner));
  }
  if (!pool.types.empty() && std::ranges::count(pool.types, plan.type) == 0) {
    forbid(text("pool {} does not allow type {}; it allows: {}", pool.name, plan.type, listed(pool.types)));
  }
  if (plan.replica_count() > pool.max_replicas.value_or(plan.replica_count())) {
    forbid(text("{} replicas are over pool {}'s limit of {}; use fewer, or another pool",
                plan.replica_count(), pool.name, pool.max_replicas.value_or(0)));
  }
  if (const TaskClass wanted = plan.class_in(pool.name);
      std::ranges::count(entitlement.classes, wanted) == 0) {
    forbid(text("{} may not use class {} in pool {}{}; the classes allowed there are: {}", owner, wanted,
                pool.name, pool.name == plan.pool ? "" : ", as a fallback would",
                listed(entitlement.classes)));
  }
  check_time_limit(pool, task.settings.time_limit);
}

Result<> within_quotas(const Pool& pool, const TaskPlan& plan, const UserName& owner) {
  if (!counts_toward_quota(plan.task_class)) return {};
  const Resources total = plan.total();
  for (const auto& [quota, whose] :
       {std::pair(pool.quota_of(owner), text("user {} in ", owner)),
        {pool.quota_of_project(plan.project), text("project {} in ", plan.project)},
        {pool.quota, ""}}) {
    const auto which = quota.short_of({}, total);
    if (!which) continue;
    return failure(Fault::Forbidden,
                   text("it needs {} in all, and the whole quota of {}pool {} is {}; ask for less, or use "
                        "--class spot, which is outside quotas",
                        describe(total, *which), whose, pool.name, describe(quota.amounts(), *which)));
  }
  return {};
}

void resolve_specs(TaskPlan& plan, const Pool& pool) {
  Strings offered;
  for (const PoolSpec& spec : pool.specs) offered.push_back(spec.name);
  for (Spec& spec : plan.specs) {
    const auto found = std::ranges::find(offered, lower(spec.name), lower);
    if (found == offered.end()) {
      throw Failure(Fault::NotFound, text("pool {} has no spec {}; {}", pool.name, in_quotes(spec.name),
                                          offered.empty() ? "it offers none, so give resources"
                                                          : "it offers: " + abridged(offered, 10)));
    }
    const auto exact = std::ranges::find(offered, spec.name);
    spec = pool.specs.at((exact != offered.end() ? exact : found) - offered.begin()).spec();
  }
  if (!plan.specs.empty()) plan = plan.sized_as(plan.specs.front().name);
}

}  // namespace

Entitlement entitlement_of(const Pool& pool, const UserName& user, const std::string& project) {
  std::vector<const Allowance*> own;
  if (pool.users.contains(user.value)) own.push_back(&pool.users.at(user.value));
  if (pool.projects.contains(project)) own.push_back(&pool.projects.at(project));

  Entitlement result{
      .admitted = pool.access == PoolAccess::Open || !own.empty(),
      .classes = {TaskClass::Guaranteed, TaskClass::Standard, TaskClass::Spot, TaskClass::Idle}};
  const auto keep_only = [&](const std::vector<TaskClass>& allowed) {
    std::erase_if(result.classes,
                  [&](TaskClass each) { return !allowed.empty() && std::ranges::count(allowed, each) == 0; });
  };
  std::optional<Priority> highest;
  bool own_classes = false;
  for (const Allowance* allowance : own) {
    if (allowance->max_priority) {
      highest = std::min(*allowance->max_priority, highest.value_or(Priority::High));
    }
    keep_only(allowance->classes);
    own_classes = own_classes || !allowance->classes.empty();
  }
  if (!own_classes) keep_only(pool.classes);
  result.max_priority = highest.value_or(pool.max_priority.value_or(Priority::High));
  return result;
}

Result<> fit_to_pools(ResolvedTask& task, const UserName& owner, const ClusterConfig& config) {
  return guarded([&] {
    TaskPlan& plan = task.plan;
    if (plan.pool.value.empty()) plan.pool = config.default_pool();
    const Pool& home = pool_named(plan.pool, config);
    std::set<PoolName> seen{plan.pool};
    std::erase_if(plan.fallback_pools, [&](const PoolName& pool) { return !seen.insert(pool).second; });
    if (!plan.footprint.exclusive) resolve_specs(plan, home);
    if (!task.settings.time_limit) {
      task.settings.time_limit = home.default_time_limit ? home.default_time_limit : home.max_time_limit;
    }

    for (const PoolName& pool : plan.pools()) check_rules(pool_named(pool, config), task, owner);
    check_priority(home, owner, plan.project, task.settings.priority);
    const auto allowed = [&](const Spec& spec) {
      return within_quotas(home, plan.sized_as(spec.name), owner).has_value();
    };
    if (std::ranges::none_of(plan.specs, allowed)) must(within_quotas(home, plan, owner));
  });
}

Result<> check_change(const TaskPlan& plan, const UserName& owner, std::optional<Priority> priority,
                      std::optional<Duration> time_limit, const ClusterConfig& config) {
  return guarded([&] {
    if (priority) check_priority(pool_named(plan.pool, config), owner, plan.project, *priority);
    for (const PoolName& pool : plan.pools()) {
      if (time_limit) check_time_limit(pool_named(pool, config), time_limit);
    }
  });
}

}  // namespace troupe
