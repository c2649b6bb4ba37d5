#include "tools/chaos/people.hpp"

#include <algorithm>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/formats/cluster_file.hpp"
#include "tools/chaos/task_draw.hpp"
#include "tools/service/administration.hpp"

namespace troupe::chaos {

ClusterConfig config_from(const Setting& setting) {
  return config_of(must(read_cluster(setting.yaml(), "the drawn cluster file")).request);
}

People::People(VirtualCluster& cluster, Chronicle& chronicle, Auditor& auditor, Setting setting)
    : cluster_(cluster),
      world_(cluster.world),
      chronicle_(chronicle),
      auditor_(auditor),
      api_(cluster),
      setting_(std::move(setting)) {
  auditor_.config_sent(config_from(setting_));
}

void People::later(Duration delay, std::function<void()> errand) {
  ++errands_;
  world_.clock.schedule(delay, [this, errand = std::move(errand)] {
    --errands_;
    errand();
  });
}

std::size_t People::nodes_in(const std::string& pool) const {
  return static_cast<std::size_t>(std::ranges::count(cluster_.nodes(), PoolName{pool}, &Node::pool));
}

void People::work_for(Duration time) {
  for (auto left = 3 + world_.random.below(8 + cluster_.nodes().size()); left > 0; --left) {
    const Duration at = world_.between({}, time);
    // Tasks that come in the same instant meet in one write and one round.
    for (int burst = world_.one_of({1, 1, 1, 3}); burst > 0; --burst) later(at, [this] { submit_any(); });
  }
  for (int left = world_.one_of({0, 0, 1, 3}); left > 0; --left)
    later(world_.between({}, time), [this] { drain(); });
  later(world_.between({}, time), [this] { share_folder(); });
  fickle_ = world_.chance(50);
  for (int left = fickle_ ? 3 : 0; left > 0; --left)
    later(world_.between({}, time), [this] { change_something(); });
}

void People::change_something() {
  if (!configuring_) reconfigure(setting_.varied(world_));
}

void People::submit(const UserName& user, std::string keys, std::function<void(TaskId)> then,
                    const std::vector<Dependency>& after) {
  const std::string name = text("t{}", ++submitted_);
  Strings written;
  for (const Dependency& each : after) {
    auditor_.depends(name, each);
    written.push_back(text("{{task: {}, on: {}}}", each.task, each.on));
  }
  if (!after.empty()) keys += text(", after: [{}]", join(written, ", "));
  const std::string body = text("{{name: {}, command: train, {}}}", name, keys);
  api_.call({.user = user, .path = "tasks", .body = body, .key = name},
            [=, this, then = std::move(then)](const Result<Value>& task) {
              if (!task) {
                chronicle_.note(text("{} is refused: {}", name, task.error().message));
                auditor_.refused(name, task.error().message);
                return;
              }
              chronicle_.note(text("acknowledged to {}, as {}", user, body), id_in(*task));
              auditor_.acknowledged(id_in(*task), name);
              then(id_in(*task));
            });
}

std::vector<Dependency> People::draw_dependencies(const UserName& user, std::size_t members) {
  using enum Outcome;
  std::vector<Dependency> after;
  const auto& earlier = earlier_[user];
  for (int left = earlier.empty() ? 0 : world_.one_of({0, 0, 0, 0, 1, 1, 2}); left > 0; --left) {
    const auto [task, others] =
        earlier[earlier.size() - 1 - world_.random.below(std::min<std::size_t>(earlier.size(), 3))];
    const bool paired = members > 0 && others >= members && world_.chance(70);
    after.push_back(
        {.task = task, .on = paired ? Each : world_.one_of({Success, Success, Failure, Any, Start})});
  }
  return after;
}

void People::submit_any() {
  const UserName user{world_.one_of({"ana", "bo", "cy"})};
  const TaskDraw drawn = draw_task(world_, nodes_in("default"), nodes_in("spare"));
  if (drawn.too_large) {
    submit(user, drawn.keys, [this](TaskId task) { too_large_.insert(task); });
    return;
  }
  const std::vector<Dependency> after = draw_dependencies(user, drawn.members);
  const bool certain = std::ranges::all_of(
      after, [](const Dependency& each) { return each.on == Outcome::Any || each.on == Outcome::Start; });
  const auto then = [this, user, members = drawn.members, sturdy = drawn.sturdy && certain](TaskId task) {
    earlier_[user].emplace_back(task, members);
    const bool by_member = members > 0 && world_.chance(50);
    if (sturdy && !by_member) must_succeed_.insert(task);
    keep_an_eye_on(by_member ? member_id(task, world_.random.below(members)) : task, user);
  };
  submit(user, drawn.keys, then, after);
}

void People::keep_an_eye_on(TaskId task, const UserName& user) {
  if (world_.chance(50)) {
    watched_[task] = {
        user, world_.one_of({"Queued", "Placed", "Running", "Ending", "Restarting", "Resubmitting",
                             "Preempted", "Stalled", "NodeUnreachable", "ReplicaLost", "ReplicaSucceeded",
                             "Diagnosing", "Diagnosing", "Diagnosing"})};
  } else if (world_.chance(25)) {
    later(world_.between({}, world_.one_of<Duration>({20ms, 5s, 1min})),
          [=, this] { meddle_with(task, user); });
  }
}

void People::notice(TaskId task, const std::string& what) {
  // The submitter may not have heard yet.
  if (what.starts_with("Submitted") && fickle_ && world_.chance(20))
    later(world_.latency(), [this] { change_something(); });
  const auto found = watched_.find(task);
  if (found == watched_.end() || !what.starts_with(found->second.second)) return;
  later(world_.latency(), [this, task, user = found->second.first] { meddle_with(task, user); });
  watched_.erase(found);
}

void People::meddle_with(TaskId task, const UserName& user) {
  const std::string path = text("tasks/{}", task);
  switch (world_.random.below(6)) {
    case 0: stop(user, task, false); break;
    case 1: stop(user, task, true); break;
    case 2:
      // Whatever the answer, it may be held.
      api_.call({.user = user, .path = path + "/hold"}, [=, this](const Result<Value>& /*either*/) {
        later(world_.between({}, 30s), [=, this] { ask(user, task, "release"); });
      });
      break;
    case 3: ask(user, task, "update", text("{{priority: {}}}", world_.one_of({"low", "high"}))); break;
    case 4:
      auditor_.may_delete(task);
      must_succeed_.erase(task);
      persist({.user = user, .method = "DELETE", .path = path}, 10,
              [=, this](const Value& /*task*/) { chronicle_.note("deleted", task); });
      break;
    default:
      stop(user, task, world_.chance(70));
      persist({.user = user, .path = path + "/resubmit"}, 10, [=, this](const Value& next) {
        chronicle_.note(text("acknowledged, as a resubmission of task {}", task), id_in(next));
      });
  }
}

void People::ask(const UserName& user, TaskId task, const std::string& action, const std::string& body) {
  api_.call({.user = user, .path = text("tasks/{}/{}", task, action), .body = body},
            [](const Result<Value>& /*either*/) {});
}

void People::stop(const UserName& user, TaskId task, bool force) {
  must_succeed_.erase(task);
  api_.call({.user = user,
             .path = text("tasks/{}/stop", task),
             .query = Value::map({{"force", Value::boolean(force)}})},
            [this, task](const Result<Value>& answer) {
              if (answer) auditor_.stop_acknowledged(task);
            });
}

void People::persist(const ApiRequest& request, int tries, const std::function<void(const Value&)>& then) {
  api_.call(request, [=, this](const Result<Value>& answer) {
    if (answer) {
      then(*answer);
    } else if (answer.error().fault == Fault::Conflict && tries > 0) {
      later(world_.between(1ms, 10s), [=, this] { persist(request, tries - 1, then); });
    }
  });
}

// A repeat after a lost answer is refused, and the volume is there all the same.
void People::share_folder() {
  api_.call(
      {.path = "volumes", .body = "{name: data, path: /data}"}, [this](const Result<Value>& /*either*/) {
        submit({"ana"}, "mounts: [{volume: data, path: /data}], env: {STEPS: 0}", [](TaskId /*task*/) {});
      });
}

void People::drain() {
  const NodeName node = world_.pick(cluster_.nodes()).name;
  Cordon wish{.closed = true, .draining = world_.chance(80)};
  if (wish.draining && world_.chance(80))
    wish.deadline = cluster_.controller_clock.now() + world_.between({}, 20s);
  cordon(node, wish);
  later(world_.between(1s, 1min), [this, node] { cordon(node, {}); });
}

void People::cordon(const NodeName& node, const Cordon& cordon) {
  api_.insist(
      [node, cordon](Service& service, const Reply<Answer>& done) {
        cordon_node(service, node, cordon, answer_with({}, done));
      },
      [this, node, cordon](const Result<Value>& /*either*/) {
        const char* closed = cordon.draining ? "drained" : "cordoned";
        chronicle_.note(text("{} is {}", node, cordon.closed ? closed : "uncordoned"));
      });
}

void People::reconfigure(const Setting& setting) {
  configuring_ = true;
  setting_ = setting;
  auditor_.config_sent(config_from(setting));
  api_.call({.path = "configuration", .body = setting.yaml()}, [this](const Result<Value>& answer) {
    configuring_ = false;
    chronicle_.note(answer ? "applied " + setting_.yaml()
                           : "a configuration is refused: " + answer.error().message);
    if (answer) auditor_.config_acknowledged();
  });
}

void People::open_up() {
  fickle_ = false;
  if (setting_.opened().yaml() != setting_.yaml()) reconfigure(setting_.opened());
  for (const Node& node : cluster_.nodes()) {
    // Only those, since this also ends a quarantine, which must end by itself.
    if (read_node(*cluster_.store.snapshot(), node.name).value_or(node).cordon.closed) cordon(node.name, {});
  }
}

void People::give_up() {
  for (const TaskId task : std::exchange(too_large_, {})) stop({"root"}, task, false);
}

void People::fill_cluster() {
  for (const char* pool : {"default", "spare"}) {
    if (nodes_in(pool) == 0) continue;
    submit({"ana"},
           text("pool: {}, replicas: {}, resources: {{gpus: 8, cpus: 64}}, env: {{STEPS: 0}}", pool,
                nodes_in(pool)),
           [this](TaskId task) { must_succeed_.insert(task); });
  }
}

}  // namespace troupe::chaos
