#pragma once

#include <memory>

#include "runtime/access/membership.hpp"
#include "runtime/access/node_rules.hpp"
#include "runtime/base/reply.hpp"
#include "runtime/lifecycle/task_step.hpp"
#include "runtime/model/audit.hpp"
#include "runtime/model/bisect.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/probe.hpp"
#include "runtime/ports/host.hpp"
#include "runtime/ports/link.hpp"
#include "runtime/ports/log_store.hpp"
#include "runtime/ports/random.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

class Board;
class PoolManager;
class UsageBoard;
struct AlertRule;
struct Notice;
struct Rigging;
struct Vitals;

// The ports must outlive the System, and the store must hold what `plan_boot` gave for this epoch.
struct ControllerWiring {
  Store* store = nullptr;
  LogStore* logs = nullptr;
  ClusterConfig config;  // With nodes of its own, it is local mode.
  Epoch epoch;
  bool paused = false;                            // No task is placed.
  std::function<Link&(const NodeName&)> link_to;  // Called from any thread.
  UserName user{"root"};                          // Whom health checks run as.
  // For each run of the built-in probe, which refuses an empty one.
  std::function<std::string()> new_secret = [] { return std::string(); };
  bool surveys = false;  // It keeps series of its pools, nodes and services.
  // To the rule's webhook, without blocking. Only Unavailable is tried again.
  std::function<void(const AlertRule&, const Notice&, const Reply<>&)> deliver;
};

struct AgentWiring {
  NodeName name;
  Epoch epoch;
  Host* host = nullptr;
  Link* link = nullptr;
  bool remote = false;  // Its controller is another process.
  Profile profile;
  std::vector<CardUse> cards;
};

// All actors of one process, behind an interface that shows nothing of CAF. Any thread may call it, and
// replies come on any thread. Destroying it ends the actors as a crash would, and leaves replicas running.
class System {
 public:
  // With `rigging`, actors have no threads, and run only in `step`.
  explicit System(Clock& clock, const Rigging* rigging = nullptr);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  void run_controller(const ControllerWiring& wiring);
  void run_agent(const AgentWiring& wiring);

  // The plans must have been through `fit_to_pools`.
  void submit(UserName owner, std::string key, std::vector<ResolvedTask> tasks,
              Reply<std::vector<TaskId>> done, Trail trail = {});
  // Submitted tasks that no pool has looked at yet; and all that have not finished.
  [[nodiscard]] std::size_t unexamined_tasks() const;
  [[nodiscard]] std::size_t live_tasks() const;
  // Unavailable while the task has no actor, which includes when it has finished.
  void ask(TaskId task, Wish wish, Reply<> done, Trail trail = {});
  void remove(TaskId finished, Reply<> done, Trail trail = {});
  void revise(TaskId finished, Revision revision, Reply<> done, Trail trail);
  void file_tasks();
  // For what stores nothing else.
  void record(const AuditEntry& entry, Reply<> done);
  // The pool waits while the answer runs, and its manager may be used only until then.
  void consult(const PoolName& pool, Reply<const PoolManager*> done);
  // Answers, with either result, once the task may have changed. Read the store after this call.
  void watch(TaskId task, std::weak_ptr<void> watcher, Reply<> changed);

  [[nodiscard]] SharedConfig config() const;
  // Unless it is `stored`, it lasts only as long as this process, and may take nothing away.
  void configure(ClusterConfig config, bool stored, Reply<> done, Trail trail = {});
  // `edit` throws Failure to refuse.
  void edit_team_rules(std::function<void(TeamRules&)> edit, Reply<> done, Trail trail);
  [[nodiscard]] Rulebook rulebook() const;
  // `edit` throws Failure to refuse.
  void edit_rules(std::function<void(Rulebook&)> edit, Reply<> done, Trail trail = {});
  // `decide` throws Failure to refuse.
  void amend_catalog(std::function<Batch(const Snapshot&)> decide, Reply<> done, Trail trail = {});
  [[nodiscard]] const Board& board() const;
  [[nodiscard]] const UsageBoard& usage() const;
  [[nodiscard]] const Vitals& vitals() const;
  // `decide` throws Failure to refuse.
  void amend_alerts(std::function<Batch(const Snapshot&)> decide, Reply<> done, Trail trail = {});
  void cordon(const NodeName& node, const Cordon& cordon, Reply<> done, Trail trail = {});
  // Each is called off once `wanted` has expired. The second uses the built-in probe, in the room of `host`.
  void bisect(BisectOrder order, std::weak_ptr<void> wanted, std::function<void(const std::string&)> progress,
              Reply<BisectReport> done);
  void bisect_inside(const Task& host, std::weak_ptr<void> wanted, Reply<BisectReport> done);
  // No probe is submitted after the answer.
  void stop_probing(Reply<> done);

  void issue_token(Token token, Reply<> done, Trail trail = {});
  void revoke_tokens(std::vector<TokenId> ids, Reply<> done, Trail trail = {});
  void join(Application application, Reply<> done, Trail trail = {});
  void expel(NodeName node, bool force, Reply<> done, Trail trail = {});
  // A member's agent has connected.
  void welcome(const NodeName& node);

  // What an agent's machine is like now.
  void describe(const NodeName& node, Profile profile, std::vector<CardUse> cards = {});
  // Before an orderly shutdown: answers once leased replicas have a long lease.
  void part(const Reply<>& done);

  // A replica may be named as replica/TASK/INDEX. NotFound for an actor that is not in this process.
  void probe(const Question& question, const Reply<Findings>& done);
  [[nodiscard]] Strings actors() const;
  void crash(const std::string& actor);
  // Lets one actor, chosen at random among those not `stalled`, handle one message. False if none has any.
  bool step(Random& random, const Strings& stalled);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
