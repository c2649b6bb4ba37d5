#include "runtime/lifecycle/admission.hpp"

#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/audit.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/columns.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/rare.hpp"

namespace troupe {
namespace {

// Finished tasks are filed in the columns about this many at a time.
constexpr std::size_t filing_size = 1024;

// Creates tasks, and changes and deletes finished ones, in rounds: one read for all that has arrived, then
// one write. With a single round in flight, a key is never used twice and a plan is never deleted under a new
// task.
class AdmissionShell {
 public:
  AdmissionShell(Self<AdmissionActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller) {
    on(Retry{});
  }

  void on(Retry /*retry*/) {
    load(self_, [](const Snapshot& snapshot) {
      return AdmissionStart{.last = read_last_task(snapshot),
                            .live = tasks_in(snapshot, Index::Live),
                            .removals = unfinished_removals(snapshot)};
    });
  }

  void on(const Loaded<AdmissionStart>& loaded) {
    if (retry_if_failed(self_, loaded.result, timer_)) return;
    last_ = std::max(last_, loaded.result->last);
    for (const TaskId task : loaded.result->live) start_task(self_.directory(), controller_, task);
    for (const TaskId task : loaded.result->removals) remove_logs(task, {});
    end_round();
  }

  void on(Submit submit) {
    next_.submits.push_back(std::move(submit));
    begin_round();
  }

  void on(Remove remove) {
    next_.removes.push_back(std::move(remove));
    begin_round();
  }

  void on(Revise revise) {
    next_.revisions.push_back(std::move(revise));
    begin_round();
  }

  void on(FileTasks /*file*/) {
    next_.file = true;
    begin_round();
  }

  void on(Loaded<AdmissionFacts> loaded) {
    if (loaded.result) {
      write(std::move(*loaded.result));
    } else {
      fail(loaded.result.error());
    }
  }

  void on(const Written& written) {
    if (!written.result) {
      fail(written.result.error());
      return;
    }
    Round stored = std::exchange(round_, {});
    for (auto& [pool, expect] : stored.by_pool) self_.send(pool_address(pool), std::move(expect));
    for (auto& [task, newcomer] : stored.created) {
      start_task(self_.directory(), controller_, task, std::move(newcomer));
    }
    for (const Remove& remove : stored.removes) remove_logs(remove.task, remove.done);
    for (const Revise& revise : stored.revisions) revise.done({});
    since_filing_ += stored.created.size() + stored.removes.size();
    next_.file = next_.file || since_filing_ >= filing_size;
    end_round();
    // Answers take time to make, in which the next round's write is under way.
    for (const auto& [done, tasks] : stored.answers) done(tasks);
  }

  [[nodiscard]] Facts facts() const {
    return {{"last_task", fact(last_)},
            {"storing", fact(round_.submits.size())},
            {"waiting", fact(next_.submits.size())}};
  }

 private:
  struct Round {
    std::vector<Submit> submits;
    std::vector<Remove> removes;
    std::vector<Revise> revisions;
    bool file = false;
    std::map<TaskId, std::unique_ptr<Newcomer>> created;
    std::map<PoolName, Expect> by_pool;
    std::set<PlanDigest> plans;
    std::vector<std::pair<Reply<std::vector<TaskId>>, std::vector<TaskId>>> answers;
  };

  void begin_round() {
    if (busy_ || (next_.submits.empty() && next_.removes.empty() && next_.revisions.empty() && !next_.file))
      return;
    busy_ = true;
    round_ = std::exchange(next_, {});
    AdmissionFacts asked;
    for (const Submit& submit : round_.submits) {
      if (!submit.key.empty()) asked.keys[{submit.owner, submit.key}] = {};
    }
    std::set<TaskId> removed;
    for (const Remove& remove : round_.removes) removed.insert(remove.task);
    std::vector<std::pair<TaskId, Revision>> revisions;
    for (const Revise& revise : round_.revisions) {
      if (!removed.contains(revise.task)) revisions.emplace_back(revise.task, revise.revision);
    }
    const bool file = round_.file && !controller_->store->nearly_full();
    if (round_.file) since_filing_ = 0;
    if (asked.keys.empty() && removed.empty() && revisions.empty() && !file) {
      write({});
      return;
    }
    load(self_, [asked, removed, revisions, file, now = self_.now()](const Snapshot& snapshot) {
      AdmissionFacts facts = asked;
      for (auto& [key, tasks] : facts.keys) {
        tasks = tasks_in(snapshot, Index::Key, {key.first.value, key.second});
      }
      // A few are read whole at less cost than their blocks are rewritten.
      if (const auto unfiled = file ? unfiled_tasks(snapshot, 4 * filing_size) : std::vector<TaskId>{};
          unfiled.size() >= filing_size / 4) {
        facts.changes = file_tasks(snapshot, unfiled);
        facts.more_to_file = unfiled.size() == 4 * filing_size;
      }
      write_revisions(facts.changes, snapshot, revisions, now);
      write_removals(facts.changes, snapshot, removed);
      return facts;
    });
  }

  void write(AdmissionFacts facts) {
    // Removals go first, so that a new task puts back a plan that it shares with one of them.
    Batch batch = std::move(facts.changes);
    next_.file = next_.file || facts.more_to_file;
    for (const Remove& remove : round_.removes) write_trail(batch, remove.trail);
    for (const Revise& revise : round_.revisions) write_trail(batch, revise.trail);
    const bool full = controller_->store->nearly_full();
    for (Submit& submit : round_.submits) {
      std::vector<TaskId>& tasks = facts.keys[{submit.owner, submit.key}];
      if (submit.key.empty()) tasks.clear();
      if (tasks.empty() && full && !submit.tasks.empty()) {
        submit.done(failure(Fault::Storage,
                            "the controller's disk is full, so nothing was submitted; free some "
                            "space, for example with `troupe rm`"));
        continue;
      }
      if (!tasks.empty()) reached(Rare::KeyRepeated);
      if (tasks.empty()) tasks = create(submit, batch);
      round_.answers.emplace_back(submit.done, tasks);
    }
    if (!round_.created.empty()) batch.push_back(write_last_task(last_));
    if (batch.empty()) {
      on(Written{});
    } else {
      self_.send(journal_address(), Commit{.batch = std::move(batch), .done = self_.reply<Written>()});
    }
  }

  std::vector<TaskId> create(Submit& submit, Batch& batch) {
    std::vector<TaskId> ids;
    for (ResolvedTask& resolved : submit.tasks) {
      PlanDigest digest = write_plan(batch, resolved.plan);
      if (!round_.plans.insert(digest).second) batch.pop_back();
      SharedPlan plan =
          controller_->plans->share(digest, std::make_shared<const TaskPlan>(std::move(resolved.plan)));
      const TaskId first{last_.value + 1};
      for (Applicant& applicant : applicants_of({.owner = submit.owner,
                                                 .origin = submit.origin,
                                                 .key = submit.key,
                                                 .held = resolved.held,
                                                 .settings = std::move(resolved.settings),
                                                 .plan = std::move(plan),
                                                 .digest = std::move(digest),
                                                 .parent = resolved.parent,
                                                 .cloned = resolved.cloned,
                                                 .member = resolved.member},
                                                resolved.after, first, ids)) {
        Changes changes;
        Task task = admit(std::move(applicant), {++last_.value}, self_.now(), changes);
        IndexKeys indexed;
        write_changes(batch, task, changes, indexed);
        for (const PoolName& pool : task.plan->pools()) round_.by_pool[pool].tasks.push_back(last_);
        round_.created[last_] = std::make_unique<Newcomer>(
            Newcomer{.task = std::move(task), .seat = submit.seats.empty() ? nullptr : submit.seats.front()});
      }
      ids.push_back(first);
    }
    if (submit.trail && !ids.empty()) {
      submit.trail->tasks.insert(submit.trail->tasks.end(), ids.begin(), ids.end());
      write_trail(batch, submit.trail);
    }
    return ids;
  }

  void remove_logs(TaskId task, const Reply<>& done) const {
    controller_->logs->remove(task, Reply<>([self = self_, task, done](const Result<>& removed) {
                                if (removed) {
                                  self.directory().send(journal_address(),
                                                        Commit{.batch = {removal_finished(task)}});
                                }
                                done(removed);
                              }));
  }

  // The write may have been stored all the same, so the store is asked what is true.
  void fail(const Error& error) {
    for (const Submit& submit : round_.submits) submit.done(failure(error));
    for (const Remove& remove : round_.removes) remove.done(failure(error));
    for (const Revise& revise : round_.revisions) revise.done(failure(error));
    on(Retry{});
  }

  void end_round() {
    round_ = {};
    busy_ = false;
    begin_round();
  }

  Self<AdmissionActor> self_;
  const Controller* controller_;
  TaskId last_;
  std::size_t since_filing_ = filing_size;  // So that it looks after its first round.
  bool busy_ = true;
  Round round_;
  Round next_;
  Lifetime timer_;
};

}  // namespace

void start_admission(Directory& directory, const Controller* controller) {
  start_actor<AdmissionShell>(directory, admission_address(), cluster_address().name, controller);
}

}  // namespace troupe
