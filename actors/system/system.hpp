#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/model/node.hpp"
#include "runtime/ports/host.hpp"
#include "runtime/ports/link.hpp"
#include "runtime/ports/log_store.hpp"
#include "runtime/ports/random.hpp"
#include "runtime/ports/store.hpp"
#include "runtime/scheduling/wait.hpp"

namespace troupe {

// A node whose agent runs in the controller's process.
struct LocalNode {
  Host* host = nullptr;
  Link* node_end = nullptr;
  Link* agent_end = nullptr;
};

// The ports must outlive the System, and the store must hold what `plan_boot` gave for this epoch.
struct Wiring {
  Clock* clock = nullptr;
  Store* store = nullptr;
  LogStore* logs = nullptr;
  ClusterConfig config;
  std::vector<LocalNode> nodes;  // One for each of the configuration's.
  Epoch epoch;
  bool paused = false;   // No task is placed.
  bool stepped = false;  // Actors have no threads, and run only in `step`.
};

// All actors of one process, behind an interface that shows nothing of CAF. Any thread may call it, and
// replies come on any thread. Destroying it ends the actors as a crash would, and leaves replicas running.
class System {
 public:
  explicit System(const Wiring& wiring);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  // The plans must have been through `fit_to_cluster`.
  void submit(UserName owner, std::string key, std::vector<ResolvedTask> tasks,
              Reply<std::vector<TaskId>> done);
  // Unavailable while the task has no actor, which includes when it has finished.
  void stop(TaskId task, UserName by, Reply<> done);
  void remove(TaskId finished, Reply<> done);
  void explain(const PoolName& pool, TaskId task, Reply<std::optional<Wait>> done);
  // Answers, with either result, once the task may have changed. Read the store after this call.
  void watch(TaskId task, std::weak_ptr<void> watcher, Reply<> changed);
  void resize(const NodeName& node, Capacity capacity);

  [[nodiscard]] Strings actors() const;
  void crash(const std::string& actor);
  // Lets one actor, chosen at random, handle one message. False if none has any.
  bool step(Random& random);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
