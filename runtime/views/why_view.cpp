#include "runtime/views/why_view.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/lifecycle/outages.hpp"

namespace troupe {
namespace {

std::string progress(const Task& task) {
  const Attempt* attempt = task.live_attempt();
  if (task.state.status == Status::Succeeded) return "it succeeded: all replicas exited with status 0";
  if (attempt == nullptr) return "it was accepted, and its pool has not examined it yet";
  const auto unready = [](const Replica& replica) {
    return !replica.process.exit && !replica.process.healthy;
  };
  if (const auto count = std::ranges::count_if(task.replicas, unready);
      attempt->started_at && task.plan->surroundings.health_check && count > 0) {
    return text("it is running, but the health check of {} of its {} does not pass yet", count,
                counted(task.replicas.size(), "replica"));
  }
  if (attempt->started_at && task.attempts.size() > 1)
    return text("it is running again, in attempt {}: all replicas were started", attempt->number);
  if (attempt->started_at) return "it is running: all replicas were started, and none has failed";
  const auto late = std::ranges::find(task.replicas, false, &Replica::prepared);
  const auto initialising = std::ranges::find_if(task.replicas, [&](const Replica& replica) {
    return !replica.process.started && !task.plan->role_of(replica.index).init.empty();
  });
  if (attempt->released_at && initialising != task.replicas.end()) {
    return text("replica {} is running its init steps; `troupe logs {}` has their output",
                initialising->index, task.state.id);
  }
  if (late == task.replicas.end()) return "all replicas are prepared, and are starting";
  return text("{} of {} are prepared; replica {} on {} is {}",
              std::ranges::count(task.replicas, true, &Replica::prepared),
              counted(task.replicas.size(), "replica"), late->index, late->slot.node,
              late->activity.empty() ? "yet to report" : late->activity);
}

using Remedies = std::vector<RemedyView>;

RemedyView run(const std::string& lead, const std::string& command, const std::string& rest = "") {
  return {.message = text("{}: troupe {}{}", lead, command, rest), .command = split(command, ' ')};
}

Remedies remedies_for_silence(const Task& task) {
  const char* outlook =
      task.may_resubmit() && task.state.status != Status::Stopping
          ? "If it stays silent, the task is placed elsewhere once its lease has lapsed and there is room."
          : "If it stays silent for node_timeout, the task ends.";
  return {{"Check that machine's agent and network; `troupe nodes` shows which are unreachable."},
          {outlook},
          run("To end it now", text("stop --force {}", task.state.id))};
}

Remedies remedies_for_hang(const Task& task) {
  const TaskState& state = task.state;
  Remedies remedies{
      state.cause.replica
          ? run("Read that replica's log", text("logs {} --replica {}", state.id, *state.cause.replica))
          : run("Compare the ends of the replicas' logs", text("logs {} --tail 5", state.id))};
  if (!is_final(state.status)) {
    remedies.push_back(
        task.plan->recovery.enabled && !task.plan->recovery.spares_hangs
            ? RemedyView{text(
                  "If it stays still for its hang timeout of {}, it is ended, and retried while its budget "
                  "lasts.",
                  task.plan->monitoring.hang_timeout)}
            : run(task.plan->recovery.enabled ? "It is left running. To end it"
                                              : "Without fault_tolerance it is left running. To end it",
                  text("stop {}", state.id)));
  }
  remedies.push_back(
      {"If it was only slow or quiet, set `output` or `progress_pattern`, or a longer --hang-timeout."});
  return remedies;
}

Remedies remedies_for_end(const Task& task) {
  const TaskState& state = task.state;
  const std::string log =
      text("logs {} --replica {}", state.id, state.cause.replica.value_or(ReplicaIndex{}));
  const std::string again = text("resubmit {}", state.id);
  if (state.cause.reason != Reason::ExitCode && state.cause.reason != Reason::OutOfMemory &&
      !state.cause.advice.empty()) {
    return {{state.cause.advice}, run("Then", again, ", or submit the changed task")};
  }
  switch (state.cause.reason) {
    case Reason::ExitCode:
    case Reason::OutOfMemory: {
      Remedies remedies{run("Read that replica's log", log),
                        run("Look around with the same resources", text("resubmit --debug {}", state.id))};
      if (!state.cause.advice.empty()) remedies.insert(remedies.begin(), {state.cause.advice});
      return remedies;
    }
    case Reason::Hang: return remedies_for_hang(task);
    case Reason::StartFailed:
      return {
          run("Check the command and the working folder", text("show {}", state.id)),
          {"A list, or the words after --, is a program and its arguments; for shell syntax use sh -c '…'."}};
    case Reason::TimeLimit:
      return {RemedyView{"Submit it again with a longer --time-limit, and resume from a checkpoint."}};
    case Reason::StartTimeout:
      return {RemedyView{"Check that node's file systems, or raise start_timeout in the cluster file."}};
    case Reason::ReplicaLost:
      return {run("The program is not at fault", again), run("Its output is kept", log)};
    case Reason::Preempted:
      return {{"With --restarts N, or fault_tolerance, a preempted task queues again by itself."},
              {"A task of class guaranteed is never preempted."}};
    case Reason::NodeLost:
    case Reason::Evicted:
      return {run("The program is not at fault", again),
              {"With --resubmits N, a task moves to other nodes by itself."}};
    default: return {};
  }
}

Remedies remedies_for(const Task& task) {
  const TaskState& state = task.state;
  if (state.substatus == Substatus::NodeUnreachable) return remedies_for_silence(task);
  if (state.substatus == Substatus::Blocked) {
    const auto awaited = std::ranges::find(state.after, false, &Dependency::met);
    const TaskId other =
        awaited != state.after.end() ? awaited->task : state.member.value_or(ArrayPlace{}).array;
    return {run("See how that is getting on", text("why {}", other)),
            run("To drop it", text("stop {}", state.id))};
  }
  if (state.cause.reason == Reason::DependencyFailed) {
    return {run("To run it all the same, with no dependency", text("resubmit {}", state.id))};
  }
  if (state.is_array() && state.substatus != Substatus::Held) {
    return {run("List its members", text("ls {}", state.id))};
  }
  if (state.substatus == Substatus::Stalled) return remedies_for_hang(task);
  if (state.substatus == Substatus::Held) {
    return {run(state.cause.reason == Reason::Restored
                    ? "If it did not finish meanwhile, an administrator lets it run"
                    : "To let it run",
                text("release {}", state.id)),
            run("To drop it", text("stop {}", state.id))};
  }
  if (!is_final(state.status)) {
    const Attempt* attempt = task.live_attempt();
    if (attempt == nullptr || !attempt->ending_at || state.substatus == Substatus::Diagnosing) return {};
    return {RemedyView{
        text("Nothing needs doing: whatever still runs {} after SIGTERM is killed.", task.plan->grace)}};
  }
  return remedies_for_end(task);
}

void add_advice(WhyView& view, const Wait& wait) {
  view.estimated_start = wait.estimated_start;
  for (const Remedy& remedy : wait.remedies) {
    view.remedies.push_back({.message = remedy.message,
                             .options = remedy.options,
                             .command = remedy.command.empty() ? Strings{} : split(remedy.command, ' ')});
  }
  for (const Occupant& occupant : wait.occupants) {
    view.holders.push_back(
        {.task = occupant.task, .owner = occupant.owner, .resources = view_of(occupant.resources)});
  }
}

Strings last_lines(const Task& task) {
  const auto& blamed = task.state.cause.replica;
  const Reason reason = task.state.cause.reason;
  if (!blamed || (reason != Reason::ExitCode && reason != Reason::OutOfMemory && reason != Reason::Hang)) {
    return {};
  }
  const std::string tail = task.replicas.at(blamed->value).process.exit.value_or(Exit{}).message;
  Strings lines;
  for (const auto& line : split(tail, '\n')) {
    // Of a progress bar, only its last state.
    const std::string_view whole = std::string_view(line).substr(0, line.find_last_not_of("\r ") + 1);
    if (!whole.empty()) lines.push_back(printable(whole.substr(whole.rfind('\r') + 1)));
  }
  constexpr std::ptrdiff_t most = 10;
  if (std::ssize(lines) > most) lines.erase(lines.begin(), lines.end() - most);
  return lines;
}

}  // namespace

WhyView why_of(const Task& task, const std::optional<Wait>& wait) {
  const Cause& cause = task.state.cause;
  WhyView view{
      .stage = cause.stage == HangStage::None ? text("{}", current_stage(task)) : text("{}", cause.stage),
      .reason = code_of(wait ? wait->reason : cause.reason),
      .message = wait ? wait->detail : cause.message,
      .queue_position = wait ? wait->position : std::nullopt,
      .replica = cause.replica,
      .node = cause.node,
      .last_lines = last_lines(task)};
  if (view.message.empty()) view.message = progress(task);
  if (wait) {
    add_advice(view, *wait);
  } else {
    view.remedies = remedies_for(task);
  }
  if (const auto silence = silence_of(task); silence && task.state.status == Status::Stopping) {
    view.message += ", but " + silence->message;
    view.node = silence->node;
  }
  return view;
}

const Fields& table(const RemedyView* /*type*/) {
  static const auto fields =
      Table<RemedyView>("Remedy", Side::Output)
          .field<&RemedyView::message>("message", "What to do.")
          .field<&RemedyView::options>("options", "Of submit, if it is another way to submit the task.")
          .field<&RemedyView::command>("command", "Or the arguments of the `troupe` command that does it.");
  return fields;
}

const Fields& table(const HolderView* /*type*/) {
  static const auto fields = Table<HolderView>("Holder", Side::Output)
                                 .field<&HolderView::task>("task", "Its id.")
                                 .field<&HolderView::owner>("owner", "Whose it is.")
                                 .field<&HolderView::resources>("resources", "Of all its replicas.");
  return fields;
}

const Fields& table(const StackView* /*type*/) {
  static const auto fields = Table<StackView>("Stack", Side::Output)
                                 .field<&StackView::replica>("replica", "Whose it is.")
                                 .field<&StackView::lines>("lines", "As py-spy prints them.");
  return fields;
}

const Fields& table(const WhyView* /*type*/) {
  using T = WhyView;
  static const auto fields =
      Table<T>("Why", Side::Output)
          .field<&T::stage>(
              "stage",
              "The stage that the task is in; of a hang: initialisation, data, communication or program.")
          .field<&T::reason>("reason", "A stable code; null if nothing is wrong.")
          .field<&T::message>("message", "The same in words, with numbers.")
          .field<&T::remedies>("remedies", "What can be done.")
          .field<&T::queue_position>("queue_position", "From 1; null if it is not in line.")
          .field<&T::estimated_start>("estimated_start", "Null unless time limits give grounds for one.")
          .field<&T::replica>("replica", "The replica that is blamed.")
          .field<&T::node>("node", "That replica's node.")
          .field<&T::last_lines>("last_lines", "The end of that replica's log.")
          .field<&T::holders>("holders", "The largest holders of what it waits for; 20 at most.")
          .field<&T::stacks>("stacks", "Of a stalled task, where py-spy is installed.");
  return fields;
}

}  // namespace troupe
