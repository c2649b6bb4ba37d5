#include "runtime/views/top_view.hpp"

namespace troupe {

LiveTaskView live_view_of(const TaskState& state, const TaskPlan& plan, bool visible) {
  const bool elsewhere = state.status != Status::Queued && !state.actual_pool.value.empty();
  LiveTaskView view{
      .id = state.id,
      .owner = state.owner,
      .pool = elsewhere ? state.actual_pool : plan.pool,
      .status = state.status,
      .replica_count = plan.replica_count(),
      .resources = view_of(state.spec.empty() ? plan.total() : plan.sized_as(state.spec).total())};
  if (!visible) return view;
  view.name = state.settings.name;
  view.type = plan.type;
  if (!plan.specs.empty()) view.spec = state.spec.empty() ? plan.specs.front().name : state.spec;
  view.created_at = state.created_at;
  return view;
}

void add_use(LiveTaskView& view, const Curves& curves, Statistic statistic) {
  const auto measure = [&](Metric metric) -> std::optional<Measure> {
    const Curve* curve = curve_of(curves, metric);
    if (curve == nullptr) return std::nullopt;
    if (statistic == Statistic::Average) return Measure{curve->whole.average()};
    return Measure{statistic == Statistic::Minimum ? curve->whole.least : curve->whole.most};
  };
  view.gpu_utilisation = measure(Metric::GpuUtilisation);
  view.gpu_memory = measure(Metric::GpuMemory);
  view.cpu = measure(Metric::Cpu);
  view.memory = measure(Metric::Memory);
}

LiveRank rank_of(const LiveTaskView& task, LiveOrder order) {
  const std::int64_t id = -static_cast<std::int64_t>(task.id.value);
  const auto number = [&](auto value) { return LiveRank{.number = -static_cast<double>(value), .id = id}; };
  const auto measure = [&](const std::optional<Measure>& value) {
    return number(value && std::isfinite(value->value) ? value->value : -1);
  };
  const auto word = [&](std::string_view value) { return LiveRank{.word = lower(value), .id = id}; };
  switch (order) {
    case LiveOrder::Replicas: return number(task.replica_count);
    case LiveOrder::Gpus: return number(task.resources.gpus.value);
    case LiveOrder::Cpus: return number(task.resources.cpus.value);
    case LiveOrder::GpuUtilisation: return measure(task.gpu_utilisation);
    case LiveOrder::GpuMemory: return measure(task.gpu_memory);
    case LiveOrder::Cpu: return measure(task.cpu);
    case LiveOrder::Memory: return measure(task.memory);
    case LiveOrder::Wasted: return number(task.low ? task.low->wasted_gpu_hours.value : -1);
    case LiveOrder::Name: return word(task.name.value_or(""));
    case LiveOrder::Owner: return word(task.owner.value);
    case LiveOrder::Pool: return word(task.pool.value);
    case LiveOrder::Status: return word(name_of(task.status));
    case LiveOrder::Type: return word(task.type ? name_of(*task.type) : "");
    case LiveOrder::Spec: return word(task.spec.value_or(""));
    default: return {.id = id};
  }
}

const Fields& table(const LiveQuery* /*type*/) {
  using T = LiveQuery;
  static const auto fields =
      Table<T>("LiveQuery", Side::Input)
          .field<&T::status>("status", "Any of these statuses.")
          .field<&T::pool>("pool", "Submitted to this pool.")
          .field<&T::user>("user", "This user's.")
          .field<&T::type>("type", "Of this workload type.")
          .field<&T::spec>("spec", "With this spec.")
          .field<&T::name>("name", "Text in the name, in any letter case.")
          .field<&T::range>("range", "Their use is over so long until now.", {.least = 1})
          .field<&T::statistic>("statistic", "Of their use.")
          .field<&T::low>("low", "Only those that are flagged.")
          .field<&T::low_below>("low_below",
                                "The GPU utilisation, in percent, under which a task is flagged,",
                                {.least = 1, .most = 100})
          .field<&T::low_for>("low_for", "once it has averaged that for so long.", {.least = 1})
          .field<&T::sort>("sort", "Numbers begin with the greatest, and words with the first.")
          .field<&T::reverse>("reverse", "In the opposite order.")
          .field<&T::limit>("limit", "At most this many; 0 for all.")
          .field<&T::cursor>("cursor", "The Next-Cursor header of the page before.", {.most = 1024});
  return fields;
}

const Fields& table(const LowUseView* /*type*/) {
  using T = LowUseView;
  static const auto fields =
      Table<T>("LowUse", Side::Output)
          .field<&T::wasted_gpu_hours>("wasted_gpu_hours", "For which its GPUs were idle, in this attempt.")
          .field<&T::cause>("cause", "The likely one; null unless the caller may see the task.")
          .field<&T::message>("message", "What points to it, and what to do.");
  return fields;
}

const Fields& table(const LiveTaskView* /*type*/) {
  using T = LiveTaskView;
  static const auto fields =
      Table<T>("LiveTask", Side::Output)
          .field<&T::id>("id", "Its id.")
          .field<&T::name>("name", "Null unless the caller may see the task, as are the next three.")
          .field<&T::type>("type", "Its workload type.")
          .field<&T::spec>("spec", "Its spec.")
          .field<&T::created_at>("created_at", "When it was submitted.")
          .field<&T::owner>("owner", "Who submitted it.")
          .field<&T::pool>("pool", "Where it runs or waits.")
          .field<&T::status>("status", "Its status.")
          .field<&T::replica_count>("replica_count", "Over all roles.")
          .field<&T::resources>("resources", "Of all replicas together.")
          .field<&T::gpu_utilisation>("gpu_utilisation", "Percent, over its real GPUs; null if it has none.")
          .field<&T::gpu_memory>("gpu_memory", "Bytes, on all of them.")
          .field<&T::cpu>("cpu", "Cores in use.")
          .field<&T::memory>("memory", "Bytes in use.")
          .field<&T::low>("low", "Null unless its GPU utilisation stays low.")
          .field<&T::actions>("actions", "The commands that the caller may use on it now.");
  return fields;
}

}  // namespace troupe
