#include "runtime/lifecycle/replica_state.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {
namespace {

using Kind = PreparationStep::Kind;

constexpr std::size_t most_milestones = 32;

// In the order of Kind.
constexpr auto activities =
    name_list("preparing its folders", "preparing its folders", "preparing its folders",
              "fetching its secrets", "checking its mounts", "fetching its upload", "looking up its image",
              "getting its image", "claiming its ports");

const std::string& workdir_of(const TaskPlan& plan, const Role& role) {
  return role.own.workdir.empty() ? plan.workdir : role.own.workdir;
}

std::vector<Kind> steps_of(const TaskPlan& plan, ReplicaIndex replica) {
  const Surroundings& around = plan.surroundings;
  const bool image = !around.image.empty();
  std::vector<Kind> steps{Kind::FindAccount};
  const auto add = [&](Kind kind, bool needed) {
    if (needed) steps.push_back(kind);
  };
  const Role& role = plan.role_of(replica);
  const std::string& workdir = workdir_of(plan, role);
  const auto covers = [&](const Mount& mount) {
    return mount.is_for(role.name) && path_below(mount.path, workdir);
  };
  add(Kind::CheckWorkdir, !image && workdir.starts_with('/') && std::ranges::none_of(around.mounts, covers));
  add(Kind::MakeFolders, true);
  add(Kind::FetchSecrets, image || !around.secrets.empty() || needs_gang_key(plan.type));
  add(Kind::CheckMounts, !around.mounts.empty());
  add(Kind::FetchUpload, !around.upload.empty());
  add(Kind::ResolveImage, image);
  add(Kind::PullImage, image);
  // The first replica hosts the rendezvous.
  add(Kind::ClaimPort, replica == ReplicaIndex{} || !ports_wanted(plan, replica).empty());
  return steps;
}

}  // namespace

void ReplicaState::status(RunStatus status) {
  attached_ = true;
  if (!seen_.process.exit) seen_.process = std::move(status);
}

void ReplicaState::step_done(const Result<Prepared>& result, Time now) {
  busy_ = false;
  if (seen_.process.exit) return;
  if (!result) {
    seen_.process.exit = failed_start(result.error(), now);
    return;
  }
  if (const auto& obstruction = result->obstruction) {
    seen_.process.exit = {.kind = ExitKind::StartFailed,
                          .time = now,
                          .message = obstruction->message,
                          .obstacle = obstruction->obstacle};
    return;
  }
  ++steps_done_;
  prepared_ = *result;
  seen_.port = prepared_.port;
  seen_.ports = prepared_.ports;
  if (!own_image_) seen_.image = prepared_.digest;
}

void ReplicaState::reach(Milestone milestone) {
  if (!busy_ || seen_.process.exit) return;
  seen_.activity = milestone.message;
  if (!milestone.reason.empty() && seen_.milestones.size() < most_milestones)
    seen_.milestones.push_back(std::move(milestone));
}

ReplicaAction ReplicaState::next(Time now) {
  if (!order_) return {};
  const RunOrder& order = *order_;
  const bool unwanted = !order.spared && order.goal.value_or(Goal::Stop) == Goal::Stop;
  // An adopted shim says nothing until its program starts, which it may never do.
  if (!attached_) {
    return unwanted && !std::exchange(prodded_, true) ? ReplicaAction{StopRun{}} : ReplicaAction{};
  }
  // A step may take long, and gives up when it is told to.
  if (busy_ && unwanted && !launched_ && !std::exchange(prodded_, true)) {
    if (order.goal && !seen_.process.exit)
      seen_.process.exit = Exit{.kind = ExitKind::NeverStarted, .time = now};
    return StopRun{};
  }
  if (alive()) {
    if (unwanted && !std::exchange(stopping_, true)) return StopRun{order.grace};
  } else if (!order.goal) {
    if (!busy_ && !std::exchange(discarding_, true)) return DiscardRun{};
  } else if (seen_.process.exit) {
    return {};
  } else if (order.replica.started) {
    seen_.process.exit = Exit{.kind = ExitKind::Lost, .time = now, .message = "its node has no record of it"};
  } else if (order.goal == Goal::Stop) {
    seen_.process.exit = Exit{.kind = ExitKind::NeverStarted, .time = now};
  } else if (!busy_ && !discarding_) {
    return get_ready(order);
  }
  return {};
}

ReplicaAction ReplicaState::begin_step(Kind kind, const RunOrder& order) {
  const ReplicaIndex index = seen_.key.replica;
  const Gang& gang = *order.gang;
  if (kind == Kind::ResolveImage && !own_image_ && index != image_resolver(gang.plan)) {
    seen_.activity = text("waiting for replica {} to look up the image", image_resolver(gang.plan));
    return {};
  }
  busy_ = true;
  seen_.activity = activities.at(static_cast<std::size_t>(kind));
  const Peer& own = gang.peers.at(index.value);
  const Role& role = gang.plan.role_of(index);
  Strings init_images;
  for (const InitStep& step : role.init) init_images.push_back(step.own.image);
  return PreparationStep{.key = seen_.key,
                         .kind = kind,
                         .owner = gang.owner,
                         .address = own.address,
                         .workdir = workdir_of(gang.plan, role),
                         .hostfile = kind == Kind::MakeFolders ? hostfile(gang) : "",
                         .port = order.port,
                         .ports = own.ports.empty() ? ports_wanted(gang.plan, index) : own.ports,
                         .agreed = !own.ports.empty(),
                         .needs_tools = has_launcher(gang.plan.type) || !gang.plan.surroundings.image.empty(),
                         .for_slurm = gang.plan.type == WorkloadType::Slurm,
                         .confined = !gang.plan.is_probe(),
                         .surroundings = surroundings_of(gang.plan, role),
                         .init_images = std::move(init_images),
                         .batch_script = gang.plan.type == WorkloadType::Slurm ? role.command.script : "",
                         .resources = role.resources,
                         .gpus = order.replica.gpus.gpus,
                         .so_far = prepared_};
}

ReplicaAction ReplicaState::get_ready(const RunOrder& order) {
  if (!order.owns_gpus) {
    seen_.activity = "waiting for a GPU that another replica still owns";
    return {};
  }
  const Gang& gang = *order.gang;
  const std::vector<Kind> steps = steps_of(gang.plan, seen_.key.replica);
  const auto resolving =
      static_cast<std::size_t>(std::ranges::find(steps, Kind::ResolveImage) - steps.begin());
  own_image_ = !gang.plan.role_of(seen_.key.replica).own.image.empty();
  if (!own_image_ && steps_done_ >= resolving && resolving < steps.size() && !order.image.value.empty() &&
      order.image != prepared_.digest) {
    // The gang's digest holds, also if the tag has moved since.
    prepared_.digest = order.image;
    steps_done_ = resolving + 1;
  }
  if (steps_done_ < steps.size()) return begin_step(steps[steps_done_], order);
  seen_.prepared = true;
  seen_.activity.clear();
  if (order.goal != Goal::Run) return {};
  launched_ = true;
  prepared_.port = order.port;
  Launch launch = make_launch(gang, order.replica, node_, prepared_);
  launch.log_limit = order.terms.log_limit;
  launch.leased = order.leased && order.terms.on_lapse == OnLapse::Freeze;
  return launch;
}

}  // namespace troupe
