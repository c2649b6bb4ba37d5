#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "actors/common/directory.hpp"
#include "actors/controller/messages.hpp"
#include "persistence/records/plan_cache.hpp"
#include "runtime/model/board.hpp"
#include "runtime/model/config.hpp"
#include "runtime/ports/link.hpp"
#include "runtime/ports/log_store.hpp"

namespace troupe {

class UsageBoard;
struct AlertRule;
struct Notice;
struct Vitals;

// A value of the moment. Any thread reads it, and the Config actor alone replaces it.
template <class T>
class Live {
 public:
  [[nodiscard]] std::shared_ptr<const T> get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  void set(std::shared_ptr<const T> value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const T> value_;
};

// What the controller's actors share. It outlives them all.
struct Controller {
  Store* store = nullptr;  // Only the Journal writes to it.
  LogStore* logs = nullptr;
  std::shared_ptr<Live<ClusterConfig>> config = std::make_shared<Live<ClusterConfig>>();
  std::shared_ptr<Live<NodeRules>> rules = std::make_shared<Live<NodeRules>>();
  Epoch epoch;
  std::size_t nodes_at_start = 0;
  bool paused = false;  // No task is placed.
  bool local = false;   // Its nodes are in this process, so they are never silent and need no lease.
  std::function<Link&(const NodeName&)> link_to;
  UserName user;  // Whom it runs as.
  std::function<std::string()> new_secret;
  std::shared_ptr<PlanCache> plans = std::make_shared<PlanCache>();
  Lifetime intake = std::make_shared<bool>();  // A new task holds a copy until its pool has answered it,
  Lifetime living = std::make_shared<bool>();  // and of this until it has finished.
  std::shared_ptr<Board> board = std::make_shared<Board>();
  std::shared_ptr<UsageBoard> usage;
  std::shared_ptr<Vitals> vitals;
  bool surveys = false;  // It keeps series of its pools, nodes and services.
  std::function<void(const AlertRule&, const Notice&, const Reply<>&)> deliver;
};

// A task as it was just stored, so that its first actor need not read it.
struct Newcomer {
  std::optional<Task> task;
  Lifetime seat;
};

// Each does nothing if that actor is already there.
void start_cluster(Directory& directory, const Controller* controller);
void start_journal(Directory& directory, const Controller* controller);
void start_feed(Directory& directory);
void start_admission(Directory& directory, const Controller* controller);
void start_config(Directory& directory, const Controller* controller);
void start_identity(Directory& directory, const Controller* controller);
void start_catalog(Directory& directory);
void start_health(Directory& directory, const Controller* controller);
void start_janitor(Directory& directory, const Controller* controller);
void start_pool(Directory& directory, const Controller* controller, const PoolName& pool);
void start_node(Directory& directory, const Controller* controller, const NodeName& node);
void start_task(Directory& directory, const Controller* controller, TaskId task,
                std::unique_ptr<Newcomer> newcomer = nullptr);
void start_supervisor(Directory& directory, const Controller* controller, TaskId task);

// Starts the node's actor if need be, and has it read its membership and the configuration again.
void refresh_node(Directory& directory, const Controller* controller, const NodeName& node, Reply<> done);

// Reads through the Journal, and answers `self` with Loaded. `job` runs on the store's thread.
template <class Actor, class Job>
void load(const Actor& self, Job job) {
  using Answer = Loaded<std::invoke_result_t<Job, const Snapshot&>>;
  self.send(journal_address(),
            Read{[job = std::move(job), done = self.template reply<Answer>()](const Snapshot& snapshot) {
              done(guarded([&] { return job(snapshot); }));
            }});
}

// Whether an answer is a failure; if so, `self` gets Retry after a pause.
template <class Actor, class T>
bool retry_if_failed(const Actor& self, const Result<T>& result, Lifetime& timer) {
  if (result) return false;
  self.warn(result.error().message);
  timer = self.template after<Retry>(result.error().fault == Fault::Unavailable ? 50ms : 1s);
  return true;
}

}  // namespace troupe
