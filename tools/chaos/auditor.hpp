#pragma once

#include "runtime/model/task.hpp"
#include "tools/chaos/order_watch.hpp"
#include "tools/chaos/programs.hpp"
#include "tools/chaos/witness.hpp"

namespace troupe::chaos {

// Holds each write of the store against the one before, the promises made to clients, and the Witness.
class Auditor {
 public:
  Auditor(VirtualCluster& cluster, Chronicle& chronicle, const Witness& witness, const Programs& programs)
      : cluster_(cluster), chronicle_(chronicle), witness_(witness), programs_(programs) {}

  void stored(const Batch& batch);

  // What clients were told, and what they asked for.
  void acknowledged(TaskId task, const std::string& name);
  void refused(const std::string& name, const std::string& why);
  void stop_acknowledged(TaskId task);
  void depends(const std::string& name, Dependency dependency) { order_.asked(name, dependency); }
  void may_delete(TaskId task) { deletable_.insert(task); }
  // From when it is sent, a configuration may be in force; the ones before it are not once it is
  // acknowledged.
  void config_sent(ClusterConfig config) { configs_.push_back({.config = std::move(config)}); }
  void config_acknowledged();

  // Once nothing runs.
  void check_all();

  [[nodiscard]] const std::map<TaskId, Task>& tasks() const { return tasks_; }

 private:
  struct InForce {
    ClusterConfig config;
    Time until = Time::max();
  };

  void compare(const Task& before, const Task& task);
  void check_end(const Task& task, const Attempt& attempt);
  void check_welcome(const Task& task);
  void check_cause(const Task& task, const Attempt& attempt);
  void check_budget(const Task& task);
  void check_room(const Task& task);
  void check_quota(const Task& task);
  void check_log(const RunKey& key, const Witness::Seen& seen, bool whole);

  VirtualCluster& cluster_;
  Chronicle& chronicle_;
  const Witness& witness_;
  const Programs& programs_;
  OrderWatch order_{chronicle_};
  std::map<TaskId, Task> tasks_;
  std::map<TaskId, Time> admitted_at_;
  std::map<std::string, TaskId> names_;
  StringMap refusals_;
  std::set<TaskId> deletable_;
  std::vector<InForce> configs_;
};

}  // namespace troupe::chaos
