#include "runtime/views/pool_view.hpp"

#include "runtime/scheduling/entitlement.hpp"

namespace troupe {

namespace {

QuotaView view_of(const Quota& quota, Scope scope, const std::string& name, const PoolState* state) {
  QuotaView view{.name = name, .quota = {quota}};
  if (state == nullptr) return view;
  const Resources used = state->tallies.used_by(scope, scope == Scope::Pool ? "" : name);
  const Resources left = most_of(quota.amounts() - used, {});
  view.used = amounts_of(used);
  if (quota.gpus) view.remaining.gpus = left.gpus;
  if (quota.cpus) view.remaining.cpus = left.cpus;
  if (quota.memory) view.remaining.memory = left.memory;
  return view;
}

void add_amounts(PoolView& view, const PoolState& state) {
  Resources total;
  Resources free;
  std::uint32_t ready = 0;
  for (const NodeNumber node : state.ledger.nodes()) {
    total += state.ledger[node].hardware->clean.free();
    if (!state.ledger[node].ready) continue;
    free += state.ledger[node].room.free();
    ++ready;
  }
  Resources used;
  Resources queued;
  for (const auto& [task, holder] : state.ledger.holders()) {
    (state.promises.contains(task) ? queued : used) += holder->total;
  }
  for (const Line& line : state.queue.lines()) {
    // Requests that no pool could serve must not overflow the sum.
    constexpr Bytes ceiling{std::int64_t{1} << 61U};
    Resources each = line.total;
    each.memory = std::min(each.memory, Bytes{ceiling.value / std::max(line.length, 1U)});
    queued += each * line.length;
    queued.memory = std::min(queued.memory, ceiling);
  }
  view.status = ready == 0 ? PoolStatus::NoReadyNodes : PoolStatus::Ready;
  view.nodes = static_cast<std::uint32_t>(state.ledger.nodes().size());
  view.ready_nodes = ready;
  view.total = amounts_of(total);
  view.used = amounts_of(used);
  view.free = amounts_of(free);
  view.queued = amounts_of(queued);
  view.running_tasks = state.ledger.holders().size() - state.promises.size();
  view.queued_tasks = state.queue.entries().size() + state.promises.size();
}

template <class T>
Table<T> with_amounts(std::string_view name) {
  return Table<T>(name, Side::Output)
      .template field<&T::gpus>("gpus", "GPUs.")
      .template field<&T::cpus>("cpus", "CPUs.")
      .template field<&T::memory>("memory", "Bytes.");
}

}  // namespace

AmountsView amounts_of(const Resources& resources) {
  return {{.gpus = resources.gpus, .cpus = resources.cpus, .memory = resources.memory}};
}

PoolView view_of(const Pool& pool, const PoolState* state, const UserName& user,
                 const std::function<bool(const std::string&)>& in_project) {
  const Entitlement entitlement = entitlement_of(pool, user, "");
  PoolView view{.name = pool.name,
                .pool_quota = view_of(pool.quota, Scope::Pool, pool.name.value, state),
                .user_quota = view_of(pool.quota_of(user), Scope::User, user.value, state),
                .admitted = entitlement.admitted,
                .max_priority = entitlement.max_priority,
                .classes = entitlement.classes,
                .max_replicas = pool.max_replicas,
                .default_time_limit = pool.default_time_limit,
                .max_time_limit = pool.max_time_limit,
                .preemption = pool.preemption,
                .spot_protection = pool.spot_protection};
  if (state != nullptr) add_amounts(view, *state);
  if (pool.paused) view.status = PoolStatus::Paused;
  if (!pool.types.empty()) view.types = pool.types;
  for (const auto& [project, allowance] : pool.projects) {
    if (!in_project(project)) continue;
    view.admitted = true;
    view.project_quotas.push_back(view_of(pool.quota_of_project(project), Scope::Project, project, state));
  }
  for (const PoolSpec& each : pool.specs) {
    const Spec spec = each.spec();
    view.specs.push_back({amounts_of(spec.resources), spec.name, spec.gpu_models});
    view.specs.back().memory = each.memory;
  }
  return view;
}

const Fields& table(const AmountsView* /*type*/) {
  static const auto fields = with_amounts<AmountsView>("Amounts");
  return fields;
}

const Fields& table(const SpecView* /*type*/) {
  static const auto fields = with_amounts<SpecView>("Spec")
                                 .field<&SpecView::name>("name", "Its name.")
                                 .field<&SpecView::gpu_model>("gpu_model", "Any, if empty.");
  return fields;
}

const Fields& table(const QuotaView* /*type*/) {
  using T = QuotaView;
  static const auto fields = Table<T>("Quota", Side::Output)
                                 .field<&T::name>("name", "Of the pool, user or project.")
                                 .field<&T::quota>("quota", "Null is no limit.")
                                 .field<&T::used>("used", "By guaranteed and standard tasks.")
                                 .field<&T::remaining>("remaining", "Null is no limit.");
  return fields;
}

const Fields& table(const PoolView* /*type*/) {
  using T = PoolView;
  static const auto fields =
      Table<T>("Pool", Side::Output)
          .field<&T::name>("name", "Its name.")
          .field<&T::status>("status", "Null, as are its counts, while it is starting.")
          .field<&T::nodes>("nodes", "How many it has.")
          .field<&T::ready_nodes>("ready_nodes", "How many take work.")
          .field<&T::total>("total", "Of all its nodes.")
          .field<&T::used>("used", "By tasks of every class.")
          .field<&T::free>("free", "On its ready nodes.")
          .field<&T::queued>("queued", "What its waiting tasks ask for.")
          .field<&T::running_tasks>("running_tasks", "Those that hold room.")
          .field<&T::queued_tasks>("queued_tasks", "Those that wait, unless they are held.")
          .field<&T::pool_quota>("pool_quota", "Of the whole pool.")
          .field<&T::user_quota>("user_quota", "The caller's own.")
          .field<&T::project_quotas>("project_quotas", "Of the projects that the caller may submit to.")
          .field<&T::admitted>("admitted", "Whether the caller may submit to it.")
          .field<&T::max_priority>("max_priority", "The caller's highest, with no project.")
          .field<&T::classes>("classes", "Those that the caller may use, with no project.")
          .field<&T::types>("types", "Null allows all.")
          .field<&T::max_replicas>("max_replicas", "The largest gang.")
          .field<&T::default_time_limit>("default_time_limit", "Seconds.")
          .field<&T::max_time_limit>("max_time_limit", "Seconds.")
          .field<&T::preemption>("preemption", "What may be evicted.")
          .field<&T::spot_protection>("spot_protection", "Seconds for which spot work is left alone.")
          .field<&T::specs>("specs", "The replica sizes that it offers.");
  return fields;
}

}  // namespace troupe
