#include "runtime/base/format.hpp"
#include "runtime/views/task_view.hpp"

namespace troupe {

const Fields& table(const ResourcesView* /*type*/) {
  using T = ResourcesView;
  static const auto fields =
      Table<T>("Resources", Side::Output)
          .field<&T::gpus>("gpus", "Whole GPUs, or a fraction of one.")
          .field<&T::cpus>("cpus", "CPUs.")
          .field<&T::memory>("memory", "Bytes; null if none is set aside.")
          .field<&T::storage>("storage", "Bytes of ephemeral storage.", {.sparse = true});
  return fields;
}

const Fields& table(const RoleView* /*type*/) {
  using T = RoleView;
  static const auto fields = Table<T>("Role", Side::Output)
                                 .field<&T::replicas>("replicas", "How many replicas have this role.")
                                 .field<&T::resources>("resources", "Of each.");
  return fields;
}

const Fields& table(const ReplicaView* /*type*/) {
  using T = ReplicaView;
  static const auto fields =
      Table<T>("Replica", Side::Output)
          .field<&T::index>("index", "From 0, across all roles; also its rank.")
          .field<&T::role>("role", "Its role.")
          .field<&T::status>("status", "Its status.")
          .field<&T::ready>("ready", "It is prepared or running; with a health check, that passes.")
          .field<&T::reason>("reason", "Why it ended, unless it succeeded.")
          .field<&T::message>("message", "What it is doing, or how it ended.")
          .field<&T::node>("node", "Null until it is placed.")
          .field<&T::gpus>("gpus", "The numbers of its GPUs on the node.")
          .field<&T::pid>("pid", "Its program's process.")
          .field<&T::exit_code>("exit_code", "Its exit status, or 128 plus the signal.")
          .field<&T::address>("address", "Its node's.")
          .field<&T::ports>("ports", "The numbers of its named ports.")
          .field<&T::restarts>("restarts", "How often it was started again alone, as a service's replica.")
          .field<&T::storage>("storage", "Null until it has been measured.");
  return fields;
}

void Form<double>::read(Self& out, const Place& place, const Rule& /*rule*/) {
  out = std::strtod(std::string(place.scalar()).c_str(), nullptr);
}
Value Form<double>::write(const Self& value, Side /*side*/) { return Value::literal(text("{}", value)); }
Value Form<double>::schema(const Rule& /*rule*/, Side /*side*/, Schemas& /*schemas*/) {
  return typed("number");
}

const Fields& table(const ProgressView* /*type*/) {
  using T = ProgressView;
  static const auto fields =
      Table<T>("Progress", Side::Output)
          .field<&T::first_step>("first_step", "The first step in its log.")
          .field<&T::step>("step", "The latest; while it runs, all of this is up to a minute behind.")
          .field<&T::loss>("loss", "The latest, if it is finite.")
          .field<&T::progress_at>("progress_at", "When it last made progress.")
          .field<&T::checkpoint_at>("checkpoint_at", "When it last wrote under its output folder.");
  return fields;
}

const Fields& table(const AttemptView* /*type*/) {
  using T = AttemptView;
  static const auto fields =
      Table<T>("Attempt", Side::Output)
          .field<&T::number>("number", "From 1.")
          .field<&T::kind>("kind", "How it came about.")
          .field<&T::nodes>("nodes", "Each once, in the order of the ranks.")
          .field<&T::reason>("reason", "Why it ended, unless it succeeded.")
          .field<&T::replica>("replica", "The replica that is blamed.")
          .field<&T::node>("node", "That replica's node.")
          .field<&T::message>("message", "The reason in words.")
          .field<&T::exit_code>("exit_code", "0 if it succeeded, else that of the blamed replica.")
          .field<&T::placed_at>("placed_at", "When it got its room.")
          .field<&T::started_at>("started_at", "When all replicas had started.")
          .field<&T::finished_at>("finished_at", "When all were gone.")
          .field<&T::pool>("pool", "The pool that placed it.")
          .field<&T::spec>("spec", "The candidate spec that it got.")
          .field<&T::preempted_by>("preempted_by", "The task that took its room.")
          .field<&T::cause>("cause", "The failure rule that matched.")
          .field<&T::faulty_nodes>("faulty_nodes", "Those that its failure was laid on.")
          .field<&T::time_lost>(
              "time_lost",
              "Seconds from its last checkpoint, or else its last progress, until the next attempt ran.")
          .field<&T::resumed_from_step>("resumed_from_step",
                                        "The first step in its log, unless it is the first attempt.")
          .field<&T::progress>("progress", "How far it came.");
  return fields;
}

const Fields& table(const ConfigurationView* /*type*/) {
  using T = ConfigurationView;
  static const auto fields =
      Table<T>("Configuration", Side::Output)
          .field<&T::commands>("commands", "By role.")
          .field<&T::workdir>("workdir", "Where they run.")
          .field<&T::env>("env", "The task's own variables, never the inherited ones.")
          .field<&T::grace>("grace", "Seconds from SIGTERM to SIGKILL.")
          .field<&T::exclude>("exclude", "Nodes that it must not use.")
          .field<&T::gpu_models>("gpu_models", "By role, for those that name any.")
          .field<&T::restarts>("restarts", "How often a failed gang is started again in place.")
          .field<&T::resubmits>("resubmits", "How often it is placed anew.")
          .field<&T::fail_fast_exit_codes>("fail_fast_exit_codes", "Exit codes that are not retried.")
          .field<&T::fail_fast_patterns>("fail_fast_patterns", "Log lines that are not retried.")
          .field<&T::specs>("specs", "Its candidates, in order of preference.")
          .field<&T::fallback_pools>("fallback_pools", "Where it may run as idle work.")
          .field<&T::network_group>("network_group", "prefer, require or a group's name.")
          .field<&T::image>("image", "As it was written.")
          .field<&T::image_digest>("image_digest", "What that stood for when the task was first placed.")
          .field<&T::upload>("upload", "The SHA-256 of its archive.")
          .field<&T::secrets>("secrets", "Their names.")
          .field<&T::mounts>("mounts", "By path.")
          .field<&T::ports>("ports", "As they were asked for; each replica has its own numbers.")
          .field<&T::health_check>("health_check", "When a replica is ready.")
          .field<&T::debug_hold>("debug_hold", "Seconds for which a Ray cluster outlasts its job.")
          .field<&T::metrics>("metrics", "The port's name and the path of its metrics page.")
          .field<&T::output>("output", "The folder of its checkpoints.")
          .field<&T::nodes>("nodes", "The only nodes that it may use, if it names any.")
          .field<&T::spread>("spread", "No two replicas share a node.")
          .field<&T::exclusive>("exclusive", "Each replica has a whole node.")
          .field<&T::role_images>("role_images", "By role, for those that have their own.")
          .field<&T::args>("args", "By role: for the image's entry point, or for a batch script.")
          .field<&T::role_env>("role_env", "By role: variables in addition to the task's.")
          .field<&T::init>("init", "By role: the names of the containers that run first.")
          .field<&T::files>("files", "The paths of those that are created inside its image.")
          .field<&T::progress_pattern>("progress_pattern", "Its own way to write steps and loss.")
          .field<&T::hang_timeout>("hang_timeout",
                                   "Seconds without progress until it is recovered; null if never.");
  return fields;
}

const Fields& table(const StageSpan* /*type*/) {
  using T = StageSpan;
  static const auto fields = Table<T>("Stage", Side::Output)
                                 .field<&T::stage>("stage", "Its name.")
                                 .field<&T::started_at>("started_at", "Null if it was not reached.")
                                 .field<&T::finished_at>("finished_at", "Null until it is over.");
  return fields;
}

const Fields& table(const TaskView* /*type*/) {
  using T = TaskView;
  constexpr Rule sparse{.sparse = true};
  static const auto fields =
      Table<T>("Task", Side::Output)
          .field<&T::id>("id", "Never reused.")
          .field<&T::name>("name", "Not unique.")
          .field<&T::owner>("owner", "Who submitted it.")
          .field<&T::project>("project", "Its project.")
          .field<&T::type>("type", "Its workload type.")
          .field<&T::status>("status", "Its status.")
          .field<&T::substatus>("substatus", "A finer state within the status.")
          .field<&T::reason>("reason", "A stable code for why it waits or ended.")
          .field<&T::message>("message", "The same in words.")
          .field<&T::exit_code>("exit_code", "0 if it succeeded, else that of the blamed replica.")
          .field<&T::reached>("reached", "Every status that it has had.")
          .field<&T::pool>("pool", "The pool that it was submitted to.")
          .field<&T::actual_pool>("actual_pool", "The pool that placed it.")
          .field<&T::spec>("spec", "The one that it was placed with, or else its first candidate.")
          .field<&T::priority>("priority", "Its priority.")
          .field<&T::task_class>("class", "Its class.")
          .field<&T::labels>("labels", "Its labels.")
          .field<&T::visibility>("visibility", "Its visibility.")
          .field<&T::shared_with>("shared_with", "The users who may see and clone it.")
          .field<&T::resources>("resources", "Of one replica of the largest role.")
          .field<&T::replica_count>("replica_count", "Over all roles.")
          .field<&T::time_limit>("time_limit", "Seconds.")
          .field<&T::roles>("roles", "In the order of their ranks.")
          .field<&T::created_at>("created_at", "When it was accepted.")
          .field<&T::updated_at>("updated_at", "When it last changed.")
          .field<&T::started_at>("started_at", "When all replicas had started.")
          .field<&T::finished_at>("finished_at", "When its final status was recorded.")
          .field<&T::progress>("progress", "Of the latest attempt. Not in lists.", sparse)
          .field<&T::configuration>("configuration", "What it runs. Not in lists.", sparse)
          .field<&T::budget_left>("budget_left", "With fault tolerance. Not in lists.", sparse)
          .field<&T::related>(
              "related",
              "What it was resubmitted or cloned from, and as. Only for one task that is asked for.", sparse)
          .field<&T::timeline>("timeline", "Its five stages. Not in lists.", sparse)
          .field<&T::replicas>("replicas", "Of the latest attempt. Not in lists.", sparse)
          .field<&T::attempts>("attempts", "Oldest first. Not in lists.", sparse)
          .field<&T::warnings>("warnings", "Only in the answer to a submission.", sparse)
          .field<&T::array>("array", "If it is an array, or a member of one.", sparse)
          .field<&T::members>("members", "Of an array. Only for one task that is asked for.", sparse)
          .field<&T::after>("after", "Its dependencies, if it has any.", sparse)
          .field<&T::actions>(
              "actions", "The commands that the caller may use on it now. In lists, if asked for.", sparse);
  return fields;
}

const Fields& table(const Event* /*type*/) {
  using T = Event;
  static const auto fields = Table<T>("Event", Side::Output)
                                 .field<&T::time>("time", "When the controller recorded it.")
                                 .field<&T::reason>("reason", "A stable code for what happened.")
                                 .field<&T::message>("message", "The same in words.")
                                 .field<&T::replica>("replica", "The replica that it is about.")
                                 .field<&T::node>("node", "That replica's node.")
                                 .field<&T::attempt>("attempt", "Null before the first placement.");
  return fields;
}

const Fields& table(const ArrayView* /*type*/) {
  static const auto fields =
      Table<ArrayView>("Array", Side::Output)
          .field<&ArrayView::id>("id", "The array's own.")
          .field<&ArrayView::range>("range", "Its indexes, and how many run at once.")
          .field<&ArrayView::index>("index", "Of this member; null for the array itself.");
  return fields;
}

const Fields& table(const MemberView* /*type*/) {
  using T = MemberView;
  static const auto fields = Table<T>("ArrayMember", Side::Output)
                                 .field<&T::id>("id", "It is a task of its own.")
                                 .field<&T::index>("index", "Its TROUPE_ARRAY_INDEX.")
                                 .field<&T::status>("status", "Its status.")
                                 .field<&T::reason>("reason", "Why it waits or ended.")
                                 .field<&T::exit_code>("exit_code", "0 if it succeeded.");
  return fields;
}

const Fields& table(const Dependency* /*type*/) {
  static const auto fields = Table<Dependency>("Dependency", Side::Output)
                                 .field<&Dependency::task>("task", "The one that it waits for.")
                                 .field<&Dependency::on>("on", "What that must do.")
                                 .field<&Dependency::met>("met", "Whether it has.");
  return fields;
}

const Fields& table(const BudgetView* /*type*/) {
  static const auto fields = Table<BudgetView>("Budget", Side::Output)
                                 .field<&BudgetView::restarts>("restarts", "In place.")
                                 .field<&BudgetView::resubmits>("resubmits", "Placed anew.");
  return fields;
}

const Fields& table(const RelativeView* /*type*/) {
  static const auto fields =
      Table<RelativeView>("Relative", Side::Output)
          .field<&RelativeView::task>("task", "Its id.")
          .field<&RelativeView::relation>("relation",
                                          "What it is to this task: original, resubmit, clone or debug.")
          .field<&RelativeView::status>("status", "Its status.");
  return fields;
}

}  // namespace troupe
