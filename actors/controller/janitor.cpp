#include <algorithm>

#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"

namespace troupe {

namespace {

// Deletes the logs of tasks that finished longer ago than log_retention. It goes through the tasks a page
// at a time, and then stores up to when it has deleted.
class JanitorShell {
 public:
  JanitorShell(Self<JanitorActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller) {
    on(Tick{});
  }

  void on(Reconfigured /*changed*/) { on(Tick{}); }

  void on(Tick /*tick*/) {
    const auto retention = controller_->config->get()->log_retention;
    timer_ = retention ? self_.after<Tick>(std::clamp<Duration>(*retention / 10, 1s, 1h)) : nullptr;
    if (!retention || sweep_) return;
    sweep_ = {.before = self_.now() - *retention, .next = oldest_};
    read_page();
  }

  void on(const Loaded<SweepPage>& loaded) {
    if (!loaded.result || !sweep_) {
      sweep_.reset();
      return;
    }
    Sweep& sweep = *sweep_;
    sweep.at_end = loaded.result->tasks.size() < page;
    for (const TaskState& task : loaded.result->tasks) {
      const bool expired = task.finished_at && *task.finished_at < sweep.before;
      if (!expired && !sweep.first_kept) sweep.first_kept = task.id;
      sweep.next = {task.id.value + 1};
      sweep.at_end = sweep.at_end || task.created_at >= sweep.before;
      if (!expired || task.finished_at < loaded.result->expired) continue;
      ++sweep.pending;
      sweep.deleted = true;
      controller_->logs->remove(task.id, self_.reply<Swept>());
    }
    ++sweep.pending;
    on(Swept{});
  }

  void on(const Swept& swept) {
    if (!swept.result) self_.warn(swept.result.error().message);
    if (!sweep_ || --sweep_->pending != 0) return;
    if (!sweep_->at_end) {
      read_page();
      return;
    }
    if (sweep_->deleted) self_.send(journal_address(), Commit{.batch = {write_logs_expired(sweep_->before)}});
    oldest_ = sweep_->first_kept.value_or(sweep_->next);
    sweep_.reset();
  }

  [[nodiscard]] Facts facts() const {
    return {{"log_retention", fact(controller_->config->get()->log_retention)},
            {"first_task_with_logs", fact(oldest_)}};
  }

 private:
  static constexpr std::size_t page = 500;

  struct Sweep {
    Time before;
    TaskId next;
    std::optional<TaskId> first_kept;
    std::size_t pending = 0;
    bool deleted = false;
    bool at_end = false;
  };

  void read_page() {
    load(self_, [from = sweep_.value_or(Sweep{}).next](const Snapshot& snapshot) {
      return SweepPage{.expired = read_logs_expired(snapshot),
                       .tasks = TaskReader(snapshot).states_from(from, page)};
    });
  }

  Self<JanitorActor> self_;
  const Controller* controller_;
  TaskId oldest_;
  std::optional<Sweep> sweep_;
  Lifetime timer_;
};

}  // namespace

void start_janitor(Directory& directory, const Controller* controller) {
  start_actor<JanitorShell>(directory, janitor_address(), cluster_address().name, controller);
}

}  // namespace troupe
