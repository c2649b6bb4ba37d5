#pragma once

#include <set>

#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/lifecycle/succession.hpp"

namespace troupe {

// Keeps a Task informed of those that it depends on and of its members, and carries its wishes to the
// members. It reads the store, so a lost message only costs time.
class Lookout {
 public:
  Lookout(Self<TaskActor> self, const TaskState& state, bool reloaded) : self_(std::move(self)) {
    const std::vector<TaskId> tasks = followed_by(state);
    stale_.insert(tasks.begin(), tasks.end());
    // A turn that the array gave before may still be in a member's mailbox, and must be counted. The answer
    // to a wish that changes nothing comes once that is stored.
    for (std::size_t position = 0; reloaded && position < state.members; ++position) {
      ask(member_id(state.id, position), {.kind = Wish::Kind::Update});
    }
    settling_ = !asked_.empty();
    read();
  }

  void on(const Nudge& nudge, const Task& task) {
    (nudge.answered ? asked_ : watched_).erase(nudge.task);
    settling_ = settling_ && !asked_.empty();
    if (!still_follows(task, nudge.task)) return;
    stale_.insert(nudge.task);
    if (!nudge.failed) {
      read();
    } else if (!pause_) {
      pause_ = self_.after<Resend>(50ms);
    }
  }

  void on(Resend /*resend*/) {
    pause_ = nullptr;
    read();
  }

  // Whether they answer the latest read, and not one from before the Task was reloaded.
  bool accepts(const Loaded<Tidings>& loaded) {
    if (loaded.result && (reading_.empty() || loaded.result->reader != serial_)) return false;
    if (!loaded.result) {
      stale_.merge(reading_);
      pause_ = self_.after<Resend>(1s);
    }
    reading_.clear();
    read();
    return loaded.result.has_value();
  }

  void ask_members(const Task& array) {
    for (auto& [member, wish] : wishes_for_members(array)) {
      // What is known of one that has answered is stale until it has been read again.
      if (!stale_.contains(member) && !reading_.contains(member)) ask(member, std::move(wish));
    }
  }

 private:
  [[nodiscard]] Reply<> nudge(TaskId task, bool answered) const {
    return Reply<>([self = self_, task, answered](const Result<>& result) {
      self.tell_self(Nudge{.task = task, .answered = answered, .failed = !result});
    });
  }

  void ask(TaskId member, Wish wish) {
    if (!asked_.insert(member).second) return;
    self_.send(task_address(member), Ask{.wish = std::move(wish), .done = nudge(member, true)});
  }

  void read() {
    if (!reading_.empty() || stale_.empty() || pause_ || settling_) return;
    serial_ = self_.directory().fresh_incarnation();
    reading_ = std::exchange(stale_, {});
    // Ahead of the read, so that no change falls between them.
    for (const TaskId task : reading_) {
      if (!watched_.insert(task).second) continue;
      self_.send(feed_address(), Watch{.task = task, .watcher = alive_, .changed = nudge(task, false)});
    }
    load(self_, [tasks = reading_, serial = serial_](const Snapshot& snapshot) {
      Tidings tidings{.reader = serial};
      for (const TaskId task : tasks)
        tidings.each.push_back(tiding_of(task, TaskReader(snapshot).state(task)));
      return tidings;
    });
  }

  Self<TaskActor> self_;
  Incarnation serial_;  // Of the latest read.
  bool settling_ = false;
  Lifetime alive_ = std::make_shared<bool>();
  std::set<TaskId> stale_;
  std::set<TaskId> reading_;
  std::set<TaskId> watched_;
  std::set<TaskId> asked_;
  Lifetime pause_;
};

}  // namespace troupe
