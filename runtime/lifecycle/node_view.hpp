#pragma once

#include <map>
#include <set>

#include "runtime/lifecycle/exchange.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

// The controller's view of one machine: the replicas that it should have, and those that it has.
class NodeView {
 public:
  NodeView(Epoch epoch, Incarnation incarnation)
      : exchange_(epoch, incarnation),
        contact_{.serial = {.epoch = epoch, .incarnation = incarnation, .version = 1}} {}

  // `from` is the Task actor's incarnation: a new one is told everything again. `quoted` is the serial of
  // the last Contact that the task has acted on.
  void assign(TaskId task, Incarnation from, const Stamp& quoted, Assignment assignment);
  void receive(Report report);
  void set_contact(Contact contact);
  void set_terms(const Terms& terms, const std::vector<Stray>& strays);

  // What each task has not been told yet.
  std::map<TaskId, std::vector<Observation>> take_news();
  std::set<TaskId> take_uncontacted() { return std::exchange(uncontacted_, {}); }
  std::optional<Desired> take_message();

  // No task can still be about to give up a leased replica here, so a lease cannot revive one.
  [[nodiscard]] bool agreed() const;
  // The runs that no task wants, as the agent last reported them. With `spare`, new ones are left to run.
  [[nodiscard]] std::vector<Stray> strays(const std::vector<Stray>& known, bool spare) const;
  // Replicas that their tasks dropped with no exit on record, since the last call.
  std::vector<Stray> take_abandoned() { return std::exchange(abandoned_, {}); }
  [[nodiscard]] std::set<GpuId> gpus_in_use() const;
  [[nodiscard]] std::vector<TaskId> tasks() const;
  [[nodiscard]] bool busy() const { return !shares_.empty(); }
  [[nodiscard]] const Contact& contact() const { return contact_; }
  [[nodiscard]] const std::optional<Profile>& profile() const { return profile_; }
  Exchange& exchange() { return exchange_; }

 private:
  struct Share {
    Incarnation from;
    Stamp quoted;
    Assignment assignment;
  };

  [[nodiscard]] bool wanted(const RunKey& key) const;
  [[nodiscard]] Haste haste_of(const Assignment& before, const Assignment& now) const;

  Exchange exchange_;
  Contact contact_;
  Terms terms_;
  std::vector<RunKey> spared_;
  std::optional<Profile> profile_;
  std::map<TaskId, Share> shares_;
  std::map<RunKey, Observation> observed_;
  std::set<RunKey> untold_;
  std::set<TaskId> uncontacted_;
  std::vector<Stray> abandoned_;
};

}  // namespace troupe
