#include "runtime/views/report_view.hpp"

namespace troupe {

const Fields& table(const ReportQuery* /*type*/) {
  using T = ReportQuery;
  static const auto fields =
      Table<T>("ReportQuery", Side::Input)
          .field<&T::since>("since", "From then on; 14 days before its end by default.")
          .field<&T::until>("until", "Before then; now by default.")
          .field<&T::points>("points", "At most so many in a trend; 0 for none.", {.most = 1000})
          .field<&T::pool>("pool", "Only in this pool.")
          .field<&T::user>("user", "Only this user's tasks.");
  return fields;
}

const Fields& table(const ResourceQuery* /*type*/) {
  using T = ResourceQuery;
  static const auto fields =
      Table<T>("ResourceQuery", Side::Input)
          .field<&T::since>("since", "From then on; 14 days before its end by default.")
          .field<&T::until>("until", "Before then; now by default.")
          .field<&T::points>("points", "At most so many in a trend; 0 for none.", {.most = 1000})
          .field<&T::pool>("pool", "Only in this pool.")
          .field<&T::user>("user", "Only this user's tasks.")
          .field<&T::nodes>("nodes", "With every node.")
          .field<&T::node>("node", "With these nodes.", {.most = 200});
  return fields;
}

const Fields& table(const ServicesQuery* /*type*/) {
  using T = ServicesQuery;
  static const auto fields =
      Table<T>("ServicesQuery", Side::Input)
          .field<&T::since>("since", "From then on; an hour before its end by default.")
          .field<&T::until>("until", "Before then; now by default.")
          .field<&T::points>("points", "At most so many in a trend; 0 for none.", {.most = 1000})
          .field<&T::pool>("pool", "Only in this pool.")
          .field<&T::user>("user", "Only this user's tasks.")
          .field<&T::name>("name", "Text in the name, in any letter case.")
          .field<&T::limit>("limit", "At most this many, the live ones first.", {.least = 1, .most = 1000});
  return fields;
}

template <class T>
static Table<T> with_idle_figures(std::string_view name, const char* since) {
  return Table<T>(name, Side::Output)
      .template field<&T::since>("since", since)
      .template field<&T::submissions>("submissions", "Tasks submitted.")
      .template field<&T::gpu_hours>("gpu_hours", "Held by idle work.")
      .template field<&T::preemption_rate>(
          "preemption_rate", "Of those that started, the share that was preempted; from 0 to 1.")
      .template field<&T::time_to_first_preemption>("time_to_first_preemption",
                                                    "The mean seconds that those had run by then.")
      .template field<&T::mean_run_time>("mean_run_time", "Seconds, of those that have finished.")
      .template field<&T::median_run_time>("median_run_time", "The same.");
}

const Fields& table(const IdleFigures* /*type*/) {
  static const auto fields = with_idle_figures<IdleFigures>("IdleFigures", "When its step begins.");
  return fields;
}

const Fields& table(const Participant* /*type*/) {
  using T = Participant;
  static const auto fields =
      Table<T>("Participant", Side::Output)
          .field<&T::user>("user", "Who.")
          .field<&T::submissions>("submissions", "Their tasks.")
          .field<&T::gpu_hours>("gpu_hours", "Held by their idle work.")
          .field<&T::gpus>("gpus", "Asked for by all those tasks together, as are the next two.")
          .field<&T::cpus>("cpus", "CPUs.")
          .field<&T::memory>("memory", "Bytes.");
  return fields;
}

const Fields& table(const IdleReport* /*type*/) {
  using T = IdleReport;
  static const auto fields = with_idle_figures<T>("IdleReport", "The start of the range.")
                                 .field<&T::until>("until", "Its end.")
                                 .field<&T::step>("step", "Seconds from one point of the trend to the next.")
                                 .field<&T::trend>("trend", "The same figures for each step.")
                                 .field<&T::users>("users", "Most submissions first.");
  return fields;
}

const Fields& table(const Hours* /*type*/) {
  using T = Hours;
  static const auto fields = Table<T>("Hours", Side::Output)
                                 .field<&T::name>("name", "Of the user, the project or the reason.")
                                 .field<&T::count>("count", "Tasks, or interruptions.")
                                 .field<&T::gpu_hours>("gpu_hours", "Held, or lost.");
  return fields;
}

const Fields& table(const PlaceView* /*type*/) {
  using T = PlaceView;
  static const auto fields = Table<T>("Place", Side::Output)
                                 .field<&T::name>("name", "Of the pool or the node.")
                                 .field<&T::now>("now", "Each metric that is known at this moment.")
                                 .field<&T::series>("series", "Each metric that was measured in the range.");
  return fields;
}

const Fields& table(const ResourceReport* /*type*/) {
  using T = ResourceReport;
  static const auto fields =
      Table<T>("ResourceReport", Side::Output)
          .field<&T::since>("since", "The start of the range.")
          .field<&T::until>("until", "Its end.")
          .field<&T::step>("step", "Seconds from one point to the next.")
          .field<&T::pools>("pools", "Each pool.")
          .field<&T::nodes>("nodes", "Those that were asked for.")
          .field<&T::gpu_hours>("gpu_hours",
                                "Held by the tasks that the caller answers for, as is all that follows.")
          .field<&T::goodput>("goodput", "The share of those that did work which was kept; from 0 to 1.")
          .field<&T::users>("users", "Most hours first.")
          .field<&T::projects>("projects", "The name is empty for tasks in none.")
          .field<&T::interruptions>("interruptions", "By reason.");
  return fields;
}

}  // namespace troupe
