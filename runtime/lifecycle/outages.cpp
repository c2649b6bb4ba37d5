#include "runtime/lifecycle/outages.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/rare.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {

namespace {

using Reach = Contact::Reach;

const Contact& contact_of(const Task& task, const Replica& replica) {
  static const Contact unknown;
  const auto found = task.contacts.find(replica.slot.node);
  return found == task.contacts.end() ? unknown : found->second;
}

// Why a replica on a silent node is waited for no longer; null while it is.
const char* grounds(const Task& task, const Contact& contact, bool movable) {
  const Attempt& attempt = task.attempts.back();
  if (attempt.forced) return "the stop was forced while its node was silent";
  if (!attempt.released_at) {
    return contact.lapsed || contact.lost ? "its node fell silent before it started" : nullptr;
  }
  if (!task.may_resubmit()) return contact.lost ? "its node stayed silent, or was removed" : nullptr;
  const bool waited = contact.lost || movable || attempt.ending_at;
  return contact.lapsed && waited ? "its node stayed silent until its lease had lapsed" : nullptr;
}

void follow_cards(TaskEditor& editor, const Replica& replica, const Contact& contact) {
  for (const Card& card : contact.failed_cards) {
    if (std::ranges::count(replica.slot.gpus, card.id) == 0 || editor.task().attempts.back().ending_at)
      continue;
    editor.end_gang({.reason = Reason::GpuFault,
                     .message = text("GPU {} of node {}, which replica {} used, has failed: {}", card.id,
                                     contact.node, replica.index, card.fault),
                     .replica = replica.index,
                     .node = contact.node,
                     .rule = "GpuFailed",
                     .advice = "The GPU is at fault, not the program, and has left the pool."});
  }
}

}  // namespace

void follow_nodes(TaskEditor& editor, bool movable) {
  const Task& task = editor.task();
  const auto troubled = [](const auto& entry) {
    const Contact& contact = entry.second;
    return contact.reach == Reach::Silent || contact.evict || !contact.failed_cards.empty();
  };
  if (std::ranges::none_of(task.contacts, troubled) &&
      std::ranges::none_of(task.replicas, &Replica::unreachable)) {
    return;
  }
  std::set<NodeName> announced;
  for (const Replica& replica : task.replicas) {
    const Contact& contact = contact_of(task, replica);
    if (replica.process.exit || contact.reach == Reach::Unknown) continue;
    follow_cards(editor, replica, contact);
    const bool silent = contact.reach == Reach::Silent;
    if (silent != replica.unreachable) {
      editor.replica(replica.index).unreachable = silent;
      if (announced.insert(contact.node).second) {
        editor.record(
            {.reason = silent ? "NodeUnreachable" : "NodeReachable",
             .message = text("node {} {}", contact.node, silent ? "has fallen silent" : "is heard again"),
             .node = contact.node});
      }
    }
    if (const char* why = silent ? grounds(task, contact, movable) : nullptr) {
      reached(Rare::WrittenOff);
      const Exit exit{.kind = ExitKind::Lost, .time = editor.now(), .message = why};
      editor.replica(replica.index).process.exit = exit;
      editor.record(replica, "ReplicaLost", describe(exit));
    } else if (contact.evict && !task.attempts.back().ending_at) {
      editor.end_gang(
          {.reason = Reason::Evicted,
           .message = text("it was evicted when node {} reached its drain's deadline", contact.node),
           .node = contact.node});
    }
  }
}

std::optional<Cause> silence_of(const Task& task) {
  for (const Replica& replica : task.replicas) {
    if (!replica.unreachable || replica.process.exit) continue;
    return Cause{.reason = Reason::NodeUnreachable,
                 .message = text("node {} is unreachable, so nothing is known of replica {}",
                                 replica.slot.node, replica.index),
                 .replica = replica.index,
                 .node = replica.slot.node};
  }
  return std::nullopt;
}

bool may_be_frozen(const Task& task) {
  return task.may_resubmit() && std::ranges::any_of(task.replicas, [&](const Replica& replica) {
           return !replica.process.exit &&
                  (replica.process.frozen || contact_of(task, replica).reach != Reach::Heard);
         });
}

bool wants_to_move(const Task& task) {
  if (!task.may_resubmit() || task.state.status == Status::Stopping) return false;
  return std::ranges::any_of(task.replicas, [&](const Replica& replica) {
    return replica.process.exit ? replica.written_off() : contact_of(task, replica).lapsed;
  });
}

}  // namespace troupe
