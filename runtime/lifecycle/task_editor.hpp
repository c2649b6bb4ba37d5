#pragma once

#include "runtime/model/changes.hpp"
#include "runtime/model/claim.hpp"
#include "runtime/model/resources.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

// The changes that every step of a task is made of. Each is noted in `changes`.
class TaskEditor {
 public:
  TaskEditor(Task& task, Time now, Changes& changes) : task_(task), now_(now), changes_(changes) {}

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] Time now() const { return now_; }
  TaskState& state();
  Attempt& attempt();  // The latest.
  Replica& replica(ReplicaIndex index);

  // These three cause no write.
  std::vector<KnownMember>& members() { return task_.members; }
  Vigil& vigil();
  std::optional<Sample>& sample(ReplicaIndex index) { return task_.replicas.at(index.value).sample; }
  // Has the vigil's progress stored with the attempt.
  void store_progress();

  // Has its assignment sent again.
  void tell(const NodeName& node) { changes_.contacted.insert(node); }

  void become(Status status);
  void explain(Substatus substatus, const Cause& cause);
  void record(Event event);
  void record(const Replica& replica, std::string reason, const std::string& what);

  void begin_attempt(AttemptKind kind, const Offer& offer);
  void end_gang(const Cause& cause);
  void finish(Status status, const Cause& cause);
  void hold(const Cause& cause);

 private:
  Task& task_;
  Time now_;
  Changes& changes_;
};

}  // namespace troupe
