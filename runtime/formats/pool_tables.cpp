#include "runtime/formats/pool_tables.hpp"

namespace troupe {

namespace {

constexpr Rule identifier{.check = check_identifier, .required = true};

template <class T>
Table<T> with_amounts(std::string_view name) {
  return Table<T>(name, Side::Input)
      .template field<&T::gpus>("gpus", "GPUs.")
      .template field<&T::cpus>("cpus", "CPUs.")
      .template field<&T::memory>("memory", "Memory.");
}

}  // namespace

const Fields& table(const Quota* /*type*/) {
  static const auto fields = with_amounts<Quota>("QuotaRequest");
  return fields;
}

const Fields& table(const Allowance* /*type*/) {
  using T = Allowance;
  static const auto fields = with_amounts<T>("GrantRequest")
                                 .field<&T::max_priority>("max_priority", "In place of the pool's.")
                                 .field<&T::classes>("classes", "In place of the pool's.");
  return fields;
}

const Fields& table(const PoolSpec* /*type*/) {
  using T = PoolSpec;
  static const auto fields =
      with_amounts<T>("SpecRequest")
          .field<&T::name>("name", "The spec's name.", identifier)
          .field<&T::gpu_model>("gpu_model", "The GPU models that it may use.", {.most = 64});
  return fields;
}

const Fields& table(const Pool* /*type*/) {
  using T = Pool;
  static const auto fields =
      Table<T>("PoolRequest", Side::Input)
          .field<&T::name>("name", "The pool's name.", identifier)
          .field<&T::paused>("paused", "Tasks are accepted, and none is started.")
          .field<&T::access>("access", "With listed, only its users and projects may submit.")
          .field<&T::quota>("quota", "For the whole pool.")
          .field<&T::user_quota>("user_quota", "For each user.")
          .field<&T::users>("users", "For particular users.", {.most = 10000})
          .field<&T::projects>("projects", "For particular projects.", {.most = 10000})
          .field<&T::max_priority>("max_priority", "The highest priority.")
          .field<&T::classes>("classes", "The classes that it allows; all by default.")
          .field<&T::preemption>("preemption", "What may be evicted.")
          .field<&T::default_time_limit>("default_time_limit", "For tasks that give none.", {.least = 1})
          .field<&T::max_time_limit>("max_time_limit", "The longest time limit.", {.least = 1})
          .field<&T::types>("types", "The workload types that it allows; all by default.")
          .field<&T::max_replicas>("max_replicas", "The largest gang.", {.least = 1})
          .field<&T::spot_protection>("spot_protection", "How long spot work is left alone.")
          .field<&T::specs>("specs", "The replica sizes that it offers.", {.most = 256});
  return fields;
}

const Fields& table(const Project* /*type*/) {
  static const auto fields =
      Table<Project>("ProjectRequest", Side::Input)
          .field<&Project::name>("name", "The project's name.", identifier)
          .field<&Project::members>("members", "Who may submit to it; anyone, if none is listed.",
                                    {.most = 10000, .check = check_filled})
          .field<&Project::admins>("admins",
                                   "Members who manage its members, and may see and stop its tasks.",
                                   {.most = 1024, .check = check_filled});
  return fields;
}

const Fields& table(const NodePolicy* /*type*/) {
  using T = NodePolicy;
  static const auto fields =
      Table<T>("PolicyRequest", Side::Input)
          .field<&T::name>("name", "The policy's name.", identifier)
          .field<&T::effect>("effect", "allow confines tasks to the nodes, and deny keeps them off.")
          .field<&T::mode>("mode", "A preferred policy gives way when nothing else has room.")
          .field<&T::nodes>("nodes", "The nodes.",
                            {.most = 20000, .check = check_identifier, .required = true})
          .field<&T::users>("users", "Whose tasks it is for.", {.most = 1024, .check = check_filled})
          .field<&T::projects>("projects", "Or which projects'. With neither, everyone's.",
                               {.most = 1024, .check = check_identifier})
          .field<&T::types>("types", "Only these workload types.")
          .field<&T::expires>("expires", "When it stops counting.");
  return fields;
}

}  // namespace troupe
