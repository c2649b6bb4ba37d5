#include "actors/system/system.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include <algorithm>
#include <deque>
#include <thread>

#include "actors/agent/messages.hpp"
#include "actors/controller/bad_nodes.hpp"
#include "actors/controller/monitors.hpp"
#include "persistence/records/audit.hpp"
#include "persistence/records/cluster.hpp"
#include "runtime/monitoring/usage_board.hpp"

namespace troupe {
namespace {

struct Settings : caf::actor_system_config {
  explicit Settings(bool stepped) {
    // The default, work stealing, spins while it is idle.
    set("scheduler.policy", stepped ? caf::atom("testing") : caf::atom("sharing"));
    set("scheduler.max-throughput", 50);
    set("scheduler.max-threads", std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
    set("logger.inline-output", true);
  }
};

// Gives a node's actors their node, and a replica the name that people use.
void shorten(ActorSummary& actor) {
  if (actor.kind() == "agent" || actor.kind() == "sampler")
    actor.node = actor.name.substr(actor.name.find('/') + 1);
  if (actor.kind() != "replica") return;
  actor.node = actor.name.substr(actor.name.find('@') + 1);
  actor.name.resize(actor.name.rfind('/'));
}

}  // namespace

struct System::Parts {
  Parts(Clock& clock, const Rigging* rigging)
      : settings(rigging != nullptr),
        system(settings),
        stepper(dynamic_cast<caf::scheduler::test_coordinator*>(&system.scheduler())),
        directory(std::make_shared<Directory>(system, clock, rigging)) {}

  Controller controller;
  std::mutex mutex;
  std::deque<Machine> machines;
  Settings settings;
  caf::actor_system system;
  caf::scheduler::test_coordinator* stepper;
  std::shared_ptr<Directory> directory;
};

System::System(Clock& clock, const Rigging* rigging) : parts_(std::make_unique<Parts>(clock, rigging)) {}

void System::run_controller(const ControllerWiring& wiring) {
  Controller& controller = parts_->controller;
  controller = {.store = wiring.store,
                .logs = wiring.logs,
                .epoch = wiring.epoch,
                .nodes_at_start = read_nodes(*wiring.store->snapshot()).size(),
                .paused = wiring.paused,
                .local = !wiring.config.nodes.empty(),
                .link_to = wiring.link_to,
                .user = wiring.user,
                .new_secret = wiring.new_secret,
                .usage = std::make_shared<UsageBoard>(),
                .vitals = std::make_shared<Vitals>(),
                .surveys = wiring.surveys,
                .deliver = wiring.deliver};
  controller.config->set(std::make_shared<const ClusterConfig>(wiring.config));
  controller.rules->set(std::make_shared<const NodeRules>(read_node_rules(*wiring.store->snapshot())));
  start_cluster(*parts_->directory, &controller);
}

void System::run_agent(const AgentWiring& wiring) {
  const std::scoped_lock lock(parts_->mutex);
  start_agent(*parts_->directory, &parts_->machines.emplace_back(Machine{.name = wiring.name,
                                                                         .epoch = wiring.epoch,
                                                                         .host = wiring.host,
                                                                         .link = wiring.link,
                                                                         .remote = wiring.remote,
                                                                         .profile = wiring.profile,
                                                                         .cards = wiring.cards}));
}

System::~System() {
  parts_->directory->close();
  if (parts_->stepper != nullptr) parts_->stepper->run();
  parts_->system.await_all_actors_done();
}

void System::submit(UserName owner, std::string key, std::vector<ResolvedTask> tasks,
                    Reply<std::vector<TaskId>> done, Trail trail) {
  std::vector<Lifetime> seats(tasks.size(), parts_->controller.intake);
  parts_->directory->send(admission_address(), Submit{.owner = std::move(owner),
                                                      .key = std::move(key),
                                                      .tasks = std::move(tasks),
                                                      .done = std::move(done),
                                                      .trail = std::move(trail),
                                                      .seats = std::move(seats)});
}

std::size_t System::unexamined_tasks() const {
  return static_cast<std::size_t>(parts_->controller.intake.use_count() - 1);
}

std::size_t System::live_tasks() const {
  return static_cast<std::size_t>(parts_->controller.living.use_count() - 1);
}

void System::ask(TaskId task, Wish wish, Reply<> done, Trail trail) {
  parts_->directory->send(task_address(task),
                          Ask{.wish = std::move(wish), .done = std::move(done), .trail = std::move(trail)});
}

void System::remove(TaskId finished, Reply<> done, Trail trail) {
  parts_->directory->send(admission_address(),
                          Remove{.task = finished, .done = std::move(done), .trail = std::move(trail)});
}

void System::revise(TaskId finished, Revision revision, Reply<> done, Trail trail) {
  parts_->directory->send(admission_address(), Revise{.task = finished,
                                                      .revision = std::move(revision),
                                                      .done = std::move(done),
                                                      .trail = std::move(trail)});
}

void System::file_tasks() { parts_->directory->send(admission_address(), FileTasks{}); }

void System::record(const AuditEntry& entry, Reply<> done) {
  Commit commit{.done = std::move(done)};
  write_trail(commit.batch, entry);
  parts_->directory->send(journal_address(), std::move(commit));
}

void System::edit_team_rules(std::function<void(TeamRules&)> edit, Reply<> done, Trail trail) {
  parts_->directory->send(
      config_address(),
      Configure{.done = std::move(done), .trail = std::move(trail), .edit = std::move(edit)});
}

void System::consult(const PoolName& pool, Reply<const PoolManager*> done) {
  parts_->directory->send(pool_address(pool), Consult{std::move(done)});
}

Rulebook System::rulebook() const {
  return {.added = *parts_->controller.rules->get(), .of_file = config()->node_policies};
}

void System::edit_rules(std::function<void(Rulebook&)> edit, Reply<> done, Trail trail) {
  parts_->directory->send(
      config_address(),
      EditRules{.edit = std::move(edit), .done = std::move(done), .trail = std::move(trail)});
}

void System::watch(TaskId task, std::weak_ptr<void> watcher, Reply<> changed) {
  parts_->directory->send(feed_address(),
                          Watch{.task = task, .watcher = std::move(watcher), .changed = std::move(changed)});
}

SharedConfig System::config() const { return parts_->controller.config->get(); }

void System::configure(ClusterConfig config, bool stored, Reply<> done, Trail trail) {
  parts_->directory->send(config_address(),
                          Configure{.config = std::make_shared<const ClusterConfig>(std::move(config)),
                                    .stored = stored,
                                    .done = std::move(done),
                                    .trail = std::move(trail)});
}

void System::cordon(const NodeName& node, const Cordon& cordon, Reply<> done, Trail trail) {
  parts_->directory->send(node_address(node),
                          SetCordon{.cordon = cordon, .done = std::move(done), .trail = std::move(trail)});
}

void System::bisect(BisectOrder order, std::weak_ptr<void> wanted,
                    std::function<void(const std::string&)> progress, Reply<BisectReport> done) {
  parts_->directory->send(bisect_address(), StartBisect{.order = std::move(order),
                                                        .wanted = std::move(wanted),
                                                        .progress = std::move(progress),
                                                        .done = std::move(done)});
}

void System::bisect_inside(const Task& host, std::weak_ptr<void> wanted, Reply<BisectReport> done) {
  BisectInside request{.owner = host.state.owner,
                       .pool = host.attempts.at(host.attempts.size() - 1).pool,
                       .host = host.state.id,
                       .wanted = std::move(wanted),
                       .done = std::move(done)};
  request.slots.reserve(host.replicas.size());
  for (const Replica& replica : host.replicas) request.slots.push_back(replica.slot);
  parts_->directory->send(bisect_address(), std::move(request));
}

void System::stop_probing(Reply<> done) { parts_->directory->send(prober_address(), Part{std::move(done)}); }

void System::issue_token(Token token, Reply<> done, Trail trail) {
  parts_->directory->send(
      identity_address(),
      IssueToken{.token = std::move(token), .done = std::move(done), .trail = std::move(trail)});
}

void System::revoke_tokens(std::vector<TokenId> ids, Reply<> done, Trail trail) {
  parts_->directory->send(
      identity_address(),
      RevokeTokens{.ids = std::move(ids), .done = std::move(done), .trail = std::move(trail)});
}

void System::join(Application application, Reply<> done, Trail trail) {
  parts_->directory->send(
      identity_address(),
      Join{.application = std::move(application), .done = std::move(done), .trail = std::move(trail)});
}

void System::expel(NodeName node, bool force, Reply<> done, Trail trail) {
  parts_->directory->send(
      identity_address(),
      Expel{.name = std::move(node), .force = force, .done = std::move(done), .trail = std::move(trail)});
}

void System::welcome(const NodeName& node) {
  refresh_node(*parts_->directory, &parts_->controller, node, {});
}

void System::amend_catalog(std::function<Batch(const Snapshot&)> decide, Reply<> done, Trail trail) {
  parts_->directory->send(
      catalog_address(),
      Amend{.decide = std::move(decide), .done = std::move(done), .trail = std::move(trail)});
}

const Board& System::board() const { return *parts_->controller.board; }
const UsageBoard& System::usage() const { return *parts_->controller.usage; }
const Vitals& System::vitals() const { return *parts_->controller.vitals; }

void System::amend_alerts(std::function<Batch(const Snapshot&)> decide, Reply<> done, Trail trail) {
  parts_->directory->send(
      alerts_address(),
      Amend{.decide = std::move(decide), .done = std::move(done), .trail = std::move(trail)});
}

void System::describe(const NodeName& node, Profile profile, std::vector<CardUse> cards) {
  parts_->directory->send(agent_address(node),
                          Describe{.profile = std::move(profile), .cards = std::move(cards)});
}

void System::part(const Reply<>& done) {
  const Lifetime all = on_drop([done] { done({}); });
  for (const char* kind : {"node/", "agent/"}) {
    for (const auto& name : parts_->directory->names(kind)) {
      parts_->directory->send(Address<Accepts<Part>>{name},
                              Part{Reply<>([all](const Result<>& /*either*/) {})});
    }
  }
}

void System::probe(const Question& question, const Reply<Findings>& done) {
  Directory& directory = *parts_->directory;
  if (question.kind == Question::Kind::List) {
    Findings findings{.actors = directory.summaries()};
    for (ActorSummary& actor : findings.actors) shorten(actor);
    done(std::move(findings));
    return;
  }
  const Strings runs = question.actor.starts_with("replica/") && split(question.actor, '/').size() == 3
                           ? directory.names(question.actor + "/")
                           : Strings{};
  const std::string name =
      runs.empty()
          ? question.actor
          : std::ranges::max(runs, {}, [&](const std::string& run) { return directory.incarnation(run); });
  if (question.kind == Question::Kind::Trace) {
    done(directory.trace(name, question.after));
  } else if (directory.incarnation(name) == Incarnation{}) {
    done(failure(Fault::NotFound, "there is no such actor"));
  } else {
    directory.send(Address<Accepts<>>{name}, Inspect{done});
  }
}

Strings System::actors() const { return parts_->directory->names(); }

void System::crash(const std::string& actor) { parts_->directory->send(Address<Accepts<>>{actor}, Crash{}); }

bool System::step(Random& random, const Strings& stalled) {
  auto& jobs = parts_->stepper->jobs;
  auto end = jobs.end();
  for (const std::string& name : stalled) {
    const caf::abstract_actor* actor = parts_->directory->find(name);
    end = std::partition(jobs.begin(), end, [&](const caf::resumable* job) {
      return dynamic_cast<const caf::abstract_actor*>(job) != actor;
    });
  }
  if (end == jobs.begin()) return false;
  std::swap(jobs.front(), jobs[random.below(static_cast<std::uint64_t>(end - jobs.begin()))]);
  parts_->stepper->run_once();
  return true;
}

}  // namespace troupe
