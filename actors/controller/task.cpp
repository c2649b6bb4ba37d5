#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "actors/controller/lookout.hpp"
#include "actors/controller/monitors.hpp"
#include "persistence/records/audit.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/rare.hpp"
#include "runtime/lifecycle/sequel.hpp"
#include "runtime/lifecycle/services.hpp"
#include "runtime/lifecycle/task_effects.hpp"

namespace troupe {
namespace {

// Only the first incarnation finds it filled.
using Handover = std::shared_ptr<std::unique_ptr<Newcomer>>;

// Steps the task through all that has arrived, stores the changes, and only then acts on them. If a write
// fails, it forgets what it has in memory and starts again from the store.
class TaskShell {
 public:
  TaskShell(Self<TaskActor> self, const Controller* controller, TaskId id, const Handover& handover)
      : self_(std::move(self)), controller_(controller), id_(id), awake_since_(self_.now()) {
    if (const auto newcomer = std::move(*handover)) {
      seat_ = std::move(newcomer->seat);
      on(Loaded<std::optional<Task>>{std::move(newcomer->task)});
    } else {
      on(Retry{});
    }
  }

  void on(Retry /*retry*/) {
    reloaded_ = true;
    load(self_, [id = id_, plans = controller_->plans](const Snapshot& snapshot) {
      auto task = TaskReader(snapshot).task(id);
      if (task) task->plan = plans->share(task->state.plan, task->plan);
      return task;
    });
  }

  void on(Loaded<std::optional<Task>> loaded) {
    if (failed(loaded.result)) return;
    life_ = self_.directory().fresh_incarnation();
    std::optional<Task>& found = *loaded.result;
    if (!found) {
      withdraw_everywhere();
      return;
    }
    task_ = std::move(*found);
    indexed_ = index_keys(task_);
    claims_.clear();
    judging_ = false;
    if (!followed_by(task_.state).empty() && !is_final(task_.state.status)) {
      lookout_ = std::make_unique<Lookout>(self_, task_.state, reloaded_);
    }
    changes_ = {.attempt = true};
    act();
  }

  void on(Offer offer) { take(std::move(offer)); }
  void on(Waiting waiting) { take(std::move(waiting)); }
  void on(RoomElsewhere room) { take(room); }
  void on(Preempt preempt) { take(std::move(preempt)); }
  void on(Contact contact) { take(std::move(contact)); }
  void on(Observed observed) { take(std::move(observed)); }

  void on(const Nudge& nudge) {
    if (lookout_) lookout_->on(nudge, task_);
  }

  void on(Resend resend) {
    if (lookout_) lookout_->on(resend);
  }

  void on(Loaded<Tidings> loaded) {
    if (lookout_ && lookout_->accepts(loaded)) take(std::move(*loaded.result));
  }

  void on(Tick tick) {
    deadline_.reset();
    take(tick);
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    if (!busy_ && !inbox_.empty()) advance();
  }

  void on(const Ask& ask) {
    next_replies_.push_back(ask.done);
    write_trail(trails_, ask.trail);
    take(ask.wish);
  }

  void on(const Recall& recall) {
    if (recall.node) {
      recalled_.insert(*recall.node);
    } else {
      claims_.erase(recall.pool);
    }
    if (!busy_) act();
  }

  void on(const Judged& judged) {
    judging_ = false;
    if (judged.result) {
      take(*judged.result);
      return;
    }
    // The Supervisor is restarting. The Tick leads to a new request.
    tick_ = self_.after<Tick>(50ms);
  }

  void on(const Written& written) {
    if (failed(written.result)) return;
    for (const Event& event : changes_.events) {
      if (!event.reason.starts_with("Replica")) log_info(text("{}: {}", self_.name(), event.reason));
    }
    act();
  }

  [[nodiscard]] Facts facts() const {
    const TaskState& state = task_.state;
    Strings contacts;
    for (const auto& [node, contact] : task_.contacts) contacts.push_back(trace_of(contact));
    return {{"id", fact(id_)},
            {"name", state.settings.name},
            {"owner", fact(state.owner)},
            {"status", fact(state.status)},
            {"substatus", fact(state.substatus)},
            {"reason", fact(state.cause.reason)},
            {"attempt", fact(state.attempt)},
            {"nodes", abridged(contacts, 50)},
            {"deadline", fact(deadline_)},
            {"storing", fact(busy_)}};
  }

 private:
  void take(TaskInput input) {
    inbox_.push_back(std::move(input));
    if (!busy_) flush_.request(self_);
  }

  [[nodiscard]] Moment moment() const {
    return {.now = self_.now(),
            .awake_since = awake_since_,
            .start_timeout = controller_->config->get()->start_timeout};
  }

  // Whether it is not the pool's answer to a claim that has since been replaced.
  [[nodiscard]] bool is_current(const TaskInput& input) const {
    const auto* offer = std::get_if<Offer>(&input);
    const auto* room = std::get_if<RoomElsewhere>(&input);
    const auto stands = [&](const Ticket& ticket) {
      return std::ranges::any_of(claims_, [&](const auto& claim) { return claim.second.ticket == ticket; });
    };
    return (offer == nullptr || stands(offer->ticket)) && (room == nullptr || stands(room->ticket));
  }

  void advance() {
    busy_ = true;
    replies_ = std::exchange(next_replies_, {});
    std::vector<TaskInput> inputs = std::exchange(inbox_, {});
    if (std::erase_if(inputs, [&](const TaskInput& input) { return !is_current(input); }) != 0) {
      reached(Rare::StaleOffer);
    }
    step_through(task_, inputs, moment(), changes_);
    if (!changes_.state && trails_.empty()) {
      act();
      return;
    }
    Commit commit{.batch = std::exchange(trails_, {}), .tasks = {id_}, .done = self_.reply<Written>()};
    write_changes(commit.batch, task_, changes_, indexed_);
    self_.send(journal_address(), std::move(commit));
  }

  // `task_` is now what the store has.
  void act() {
    busy_ = false;
    for (const PoolName& pool : task_.plan->pools()) tell_pool(pool);
    recalled_.merge(nodes_affected(task_, std::exchange(changes_, {})));
    for (auto& [node, assignment] : assignments_of(task_, std::exchange(recalled_, {}))) {
      // A node that was removed just as the task was placed there needs an actor to say so.
      if (!assignment.replicas.empty()) start_node(self_.directory(), controller_, node);
      self_.send(
          node_address(node),
          Assign{
              .task = id_, .from = life_, .quoted = serial_from(node), .assignment = std::move(assignment)});
    }
    for (const Reply<>& reply : std::exchange(replies_, {})) reply({});
    tell_surveyor();
    if (task_.state.status != Status::Pending || !wants_room(task_)) seat_.reset();
    if (is_final(task_.state.status)) {
      retire();
      return;
    }
    if (lookout_) lookout_->ask_members(task_);
    const Moment now = moment();
    supervise(now.now);
    if (const auto due = next_deadline(task_, now); due != deadline_) {
      deadline_ = due;
      tick_ = due ? self_.after<Tick>(*due - self_.now()) : nullptr;
    }
    if (!inbox_.empty()) advance();
  }

  [[nodiscard]] Stamp serial_from(const NodeName& node) const {
    const auto contact = task_.contacts.find(node);
    return contact == task_.contacts.end() ? Stamp{} : contact->second.serial;
  }

  void tell_pool(const PoolName& name) {
    const Standing standing = standing_in(name, task_);
    if (const auto told = claims_.find(name); told != claims_.end() && told->second.standing == standing) {
      return;
    }
    if (standing.kind != Standing::Kind::Nothing) start_pool(self_.directory(), controller_, name);
    const auto pool = pool_address(name);
    const Ticket ticket{.pool = self_.directory().incarnation(pool.name),
                        .task = self_.directory().fresh_incarnation()};
    claims_[name] = {.standing = standing, .ticket = ticket};
    self_.send(pool, claim_on(name, task_, ticket));
  }

  void tell_surveyor() const {
    if (!task_.plan->is_service() || task_.attempts.empty()) return;
    Serving serving{.task = id_, .ended = is_final(task_.state.status)};
    for (const Replica& replica : task_.replicas) {
      serving.ready += serves(replica, *task_.plan) ? 1 : 0;
      serving.restarts += replica.restarts;
    }
    self_.send(surveyor_address(), serving);
  }

  void supervise(Time now) {
    if (task_.attempts.empty()) return;
    start_supervisor(self_.directory(), controller_, id_);
    if (!needs_verdict(task_) || verdict_waits_until(task_, now)) return;
    const bool hurried = task_.state.status == Status::Stopping || task_.attempts.back().preempted_by;
    // A request that waits for probes is overtaken.
    const bool overtake = std::exchange(hurried_, hurried) != hurried && task_.attempts.back().diagnosed;
    if (std::exchange(judging_, true) && !overtake) return;
    if (overtake) reached(Rare::VerdictOvertaken);
    self_.send(supervisor_address(id_), Judge{.owner = task_.state.owner,
                                              .plan = task_.plan,
                                              .attempts = task_.attempts,
                                              .replicas = task_.replicas,
                                              .hurried = hurried,
                                              .done = self_.reply<Judged>()});
  }

  template <class T>
  bool failed(const Result<T>& result) {
    if (!retry_if_failed(self_, result, retry_)) return false;
    seat_.reset();
    reached(Rare::TaskReloaded);
    // Pool and nodes repeat themselves once they hear from the reloaded task; people are told to.
    for (auto* replies : {&replies_, &next_replies_}) {
      for (const Reply<>& reply : std::exchange(*replies, {})) reply(failure(result.error()));
    }
    inbox_.clear();
    lookout_.reset();
    trails_.clear();
    deadline_.reset();
    return true;
  }

  // The task finished and was deleted while its actor was down, and nothing says where it had been.
  void withdraw_everywhere() {
    for (const auto& pool : self_.directory().names("pool/")) {
      const Address<PoolActor> address{pool};
      self_.send(address, Claim{{}, id_, {.pool = self_.directory().incarnation(address.name)}});
    }
    for (const auto& node : self_.directory().names("node/")) {
      self_.send(Address<NodeActor>{node}, Assign{.task = id_});
    }
    retire();
  }

  void retire() {
    busy_ = true;
    self_.directory().retire(supervisor_address(id_).name);
    self_.retire();
  }

  Self<TaskActor> self_;
  const Controller* controller_;
  TaskId id_;
  Time awake_since_;

  Lifetime seat_;
  Lifetime living_ = controller_->living;

  Task task_;
  IndexKeys indexed_;
  Changes changes_;
  bool busy_ = true;  // `task_` is not what the store has.
  std::vector<TaskInput> inbox_;
  std::vector<Reply<>> replies_;       // For the inputs being stored.
  std::vector<Reply<>> next_replies_;  // For those in the inbox.

  Batch trails_;      // Of those.
  Incarnation life_;  // New with each load.
  struct Told {
    Standing standing;
    Ticket ticket;
  };
  std::map<PoolName, Told> claims_;
  std::set<NodeName> recalled_;
  bool judging_ = false;
  bool hurried_ = false;
  std::optional<Time> deadline_;
  bool reloaded_ = false;
  std::unique_ptr<Lookout> lookout_;
  FlushLater flush_;
  Lifetime tick_;
  Lifetime retry_;
};

}  // namespace

void start_task(Directory& directory, const Controller* controller, TaskId task,
                std::unique_ptr<Newcomer> newcomer) {
  start_actor<TaskShell>(directory, task_address(task), cluster_address().name, controller, task,
                         std::make_shared<std::unique_ptr<Newcomer>>(std::move(newcomer)));
}

}  // namespace troupe
