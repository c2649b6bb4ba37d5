#include "runtime/codec/mapping.hpp"
#include "schemas/records.capnp.h"

namespace troupe {
namespace mapping {
namespace {

std::int32_t or_negative(const std::optional<ReplicaIndex>& index) {
  return index ? static_cast<std::int32_t>(index->value) : -1;
}

std::optional<ReplicaIndex> index_if_set(std::int32_t index) {
  if (index < 0) return std::nullopt;
  return ReplicaIndex{static_cast<std::uint32_t>(index)};
}

}  // namespace

static void put(schema::Cause::Builder out, const Cause& cause) {
  out.setReason(static_cast<schema::Reason>(cause.reason));
  out.setMessage(view(cause.message));
  out.setReplica(or_negative(cause.replica));
  if (cause.node) out.setNode(view(cause.node->value));
  out.setExitCode(cause.exit_code.value_or(-1));
  out.setStage(static_cast<schema::HangStage>(cause.stage));
  out.setRule(view(cause.rule));
  out.setAdvice(view(cause.advice));
}

static Cause get(schema::Cause::Reader in) {
  return {.reason = from_wire<Reason>(in.getReason()),
          .message = get(in.getMessage()),
          .replica = index_if_set(in.getReplica()),
          .node = if_set(NodeName{get(in.getNode())}),
          .exit_code = in.getExitCode() < 0 ? std::nullopt : std::optional(in.getExitCode()),
          .stage = from_wire<HangStage>(in.getStage()),
          .rule = get(in.getRule()),
          .advice = get(in.getAdvice())};
}

static void put(schema::TaskState::Builder out, const TaskState& state) {
  out.setId(state.id.value);
  out.setOwner(view(state.owner.value));
  out.setOrigin(static_cast<schema::Origin>(state.origin));
  out.setKey(view(state.key));
  out.setPlan(bytes(state.plan.value));
  out.setName(view(state.settings.name));
  out.setPriority(static_cast<schema::Priority>(state.settings.priority));
  out.setTimeLimit(state.settings.time_limit.value_or(Duration{}).count());
  put(out.initLabels(count(state.settings.labels)), state.settings.labels);
  out.setVisibility(static_cast<schema::Visibility>(state.settings.visibility));
  out.setStatus(static_cast<schema::Status>(state.status));
  out.setSubstatus(static_cast<schema::Substatus>(state.substatus));
  out.setReached(static_cast<std::uint32_t>(state.reached.to_ulong()));
  put(out.initCause(), state.cause);
  out.setAttempt(state.attempt.value);
  out.setFirstRun(state.first_run.value);
  out.setEventCount(state.event_count);
  out.setCreatedAt(micros(state.created_at));
  out.setUpdatedAt(micros(state.updated_at));
  out.setStartedAt(micros(state.started_at));
  out.setFinishedAt(micros(state.finished_at));
  out.setActualPool(view(state.actual_pool.value));
  out.setSpec(view(state.spec));
  out.setCloned(state.cloned);
  put(out.initShared(count(state.settings.shared)), state.settings.shared);
  out.setImage(view(state.image.value));
  out.setParent(state.parent.value_or(TaskId{}).value);
  put_each(out.initAfter(count(state.after)), state.after,
           [](schema::Dependency::Builder each, const Dependency& dependency) {
             each.setTask(dependency.task.value);
             each.setOutcome(static_cast<schema::Dependency::Outcome>(dependency.on));
             each.setMet(dependency.met);
           });
  out.setMembers(state.members);
  if (state.member) put(out.initMember(), *state.member);
  out.setAwaitsTurn(state.awaits_turn);
  out.setEligibleAt(micros(state.eligible_at));
}

static TaskState get(schema::TaskState::Reader in) {
  const auto dependency = [](schema::Dependency::Reader each) {
    return Dependency{
        .task = {each.getTask()}, .on = from_wire<Outcome>(each.getOutcome()), .met = each.getMet()};
  };
  return {.id = {in.getId()},
          .owner = {get(in.getOwner())},
          .origin = from_wire<Origin>(in.getOrigin()),
          .key = get(in.getKey()),
          .plan = {get(in.getPlan())},
          .settings = {.name = get(in.getName()),
                       .priority = from_wire<Priority>(in.getPriority()),
                       .time_limit = if_set(Duration{in.getTimeLimit()}),
                       .labels = get(in.getLabels()),
                       .visibility = from_wire<Visibility>(in.getVisibility()),
                       .shared = get_names<UserName>(in.getShared())},
          .status = from_wire<Status>(in.getStatus()),
          .substatus = from_wire<Substatus>(in.getSubstatus()),
          .reached = in.getReached(),
          .cause = get(in.getCause()),
          .attempt = {in.getAttempt()},
          .first_run = {in.getFirstRun()},
          .event_count = in.getEventCount(),
          .created_at = time_at(in.getCreatedAt()),
          .updated_at = time_at(in.getUpdatedAt()),
          .started_at = if_set(time_at(in.getStartedAt())),
          .finished_at = if_set(time_at(in.getFinishedAt())),
          .actual_pool = {get(in.getActualPool())},
          .spec = get(in.getSpec()),
          .parent = if_set(TaskId{in.getParent()}),
          .image = {get(in.getImage())},
          .cloned = in.getCloned(),
          .awaits_turn = in.getAwaitsTurn(),
          .members = in.getMembers(),
          .after = get_each(in.getAfter(), dependency),
          .member = in.hasMember() ? std::optional(get(in.getMember())) : std::nullopt,
          .eligible_at = if_set(time_at(in.getEligibleAt()))};
}

static void put(schema::Attempt::Builder out, const Attempt& attempt) {
  out.setNumber(attempt.number.value);
  out.setKind(static_cast<schema::AttemptKind>(attempt.kind));
  out.setPool(view(attempt.pool.value));
  put(out.initNodes(count(attempt.nodes)), attempt.nodes);
  out.setPort(attempt.port.value_or(Port{}).value);
  out.setPlacedAt(micros(attempt.placed_at));
  out.setReleasedAt(micros(attempt.released_at));
  out.setStartedAt(micros(attempt.started_at));
  out.setEndingAt(micros(attempt.ending_at));
  out.setFinishedAt(micros(attempt.finished_at));
  put(out.initCause(), attempt.cause);
  out.setForced(attempt.forced);
  out.setExcused(attempt.excused);
  out.setFrozenFor(attempt.frozen_for.count());
  out.setSpec(view(attempt.spec));
  out.setPreemptedBy(attempt.preempted_by.value_or(TaskId{}).value);
  put(out.initSteps(), attempt.progress.steps);
  out.setMovedAt(micros(attempt.progress.moved_at));
  out.setSavedAt(micros(attempt.progress.saved_at));
  put(out.initFaulty(count(attempt.faulty)), attempt.faulty);
  out.setDiagnosed(attempt.diagnosed);
  out.setEarned(attempt.earned);
  out.setDecidedAt(micros(attempt.decided_at));
  out.setRetryAt(micros(attempt.retry_at));
}

static Attempt get(schema::Attempt::Reader in) {
  return {.number = {in.getNumber()},
          .kind = from_wire<AttemptKind>(in.getKind()),
          .pool = {get(in.getPool())},
          .nodes = get_names<NodeName>(in.getNodes()),
          .port = if_set(Port{in.getPort()}),
          .placed_at = time_at(in.getPlacedAt()),
          .released_at = if_set(time_at(in.getReleasedAt())),
          .started_at = if_set(time_at(in.getStartedAt())),
          .ending_at = if_set(time_at(in.getEndingAt())),
          .finished_at = if_set(time_at(in.getFinishedAt())),
          .cause = get(in.getCause()),
          .forced = in.getForced(),
          .excused = in.getExcused(),
          .frozen_for = Duration{in.getFrozenFor()},
          .spec = get(in.getSpec()),
          .preempted_by = if_set(TaskId{in.getPreemptedBy()}),
          .progress = {.steps = get(in.getSteps()),
                       .moved_at = if_set(time_at(in.getMovedAt())),
                       .saved_at = if_set(time_at(in.getSavedAt()))},
          .faulty = get_names<NodeName>(in.getFaulty()),
          .diagnosed = in.getDiagnosed(),
          .earned = in.getEarned(),
          .retry_at = if_set(time_at(in.getRetryAt())),
          .decided_at = if_set(time_at(in.getDecidedAt()))};
}

static void put(schema::Replica::Builder out, const Replica& replica) {
  out.setIndex(replica.index.value);
  out.setRun(replica.run.value);
  out.setNode(view(replica.slot.node.value));
  out.setAddress(view(replica.slot.address));
  put(out.initGpus(count(replica.slot.gpus)), replica.slot.gpus);
  put(out.initResources(), replica.slot.resources);
  out.setPrepared(replica.prepared);
  out.setActivity(view(replica.activity));
  put(out.initProcess(), replica.process);
  out.setUnreachable(replica.unreachable);
  out.setUnconfirmed(replica.unconfirmed);
  put(out.initPorts(count(replica.ports)), replica.ports);
  out.setMilestones(replica.milestones);
  out.setRestarts(replica.restarts);
  out.setQuickEnds(replica.quick_ends);
  out.setNotBefore(micros(replica.not_before));
  if (replica.sample) put(out.initSample(), *replica.sample);
}

static Replica get(schema::Replica::Reader in) {
  return {.index = {in.getIndex()},
          .run = {in.getRun()},
          .slot = {.node = {get(in.getNode())},
                   .address = get(in.getAddress()),
                   .gpus = get(in.getGpus()),
                   .resources = get(in.getResources())},
          .prepared = in.getPrepared(),
          .activity = get(in.getActivity()),
          .process = get(in.getProcess()),
          .unreachable = in.getUnreachable(),
          .unconfirmed = in.getUnconfirmed(),
          .sample = in.hasSample() ? std::optional(get(in.getSample())) : std::nullopt,
          .ports = get(in.getPorts()),
          .milestones = in.getMilestones(),
          .restarts = in.getRestarts(),
          .quick_ends = in.getQuickEnds(),
          .not_before = if_set(time_at(in.getNotBefore()))};
}

static void put(schema::Event::Builder out, const Event& event) {
  out.setTime(micros(event.time));
  out.setReason(view(event.reason));
  out.setMessage(view(event.message));
  out.setReplica(or_negative(event.replica));
  if (event.node) out.setNode(view(event.node->value));
  out.setAttempt(event.attempt.value_or(AttemptNumber{}).value);
}

static Event get(schema::Event::Reader in) {
  return {.time = time_at(in.getTime()),
          .reason = get(in.getReason()),
          .message = get(in.getMessage()),
          .replica = index_if_set(in.getReplica()),
          .node = if_set(NodeName{get(in.getNode())}),
          .attempt = if_set(AttemptNumber{in.getAttempt()})};
}

}  // namespace mapping

TROUPE_CODEC(TaskState, TaskState)
TROUPE_CODEC(Attempt, Attempt)
TROUPE_CODEC(Replica, Replica)
TROUPE_CODEC(Event, Event)

}  // namespace troupe
