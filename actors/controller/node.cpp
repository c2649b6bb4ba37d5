#include "actors/common/shell.hpp"
#include "actors/controller/bad_nodes.hpp"
#include "actors/controller/controller.hpp"
#include "actors/controller/monitors.hpp"
#include "persistence/records/audit.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/indexes.hpp"
#include "persistence/records/keys.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/lifecycle/node_keeper.hpp"
#include "runtime/lifecycle/roll_call.hpp"

namespace troupe {

namespace {

class NodeShell {
 public:
  NodeShell(Self<NodeActor> self, const Controller* controller, const NodeName& name)
      : self_(std::move(self)),
        controller_(controller),
        name_(name),
        link_(controller->link_to(name)),
        view_(controller->epoch, self_.incarnation()),
        keeper_({.name = name}, controller->local, self_.uptime()) {
    link_.listen(self_.callback<Frame>());
    on(Retry{});
  }

  void on(Retry /*retry*/) { on(Refresh{}); }

  void on(const Refresh& refresh) {
    ++loads_;
    load(self_, [name = name_, controller = controller_, done = refresh.done](const Snapshot& snapshot) {
      const auto member = read_member(snapshot, name);
      const SharedConfig config = controller->config->get();
      return NodeStart{.record = read_node(snapshot, name),
                       .member = controller->local ? std::ranges::count(config->nodes, name, &Node::name) != 0
                                                   : member && !member->removed_at && !member->login_only,
                       .newcomer = member && !member->rejoined,
                       .tasks = tasks_in(snapshot, Index::Node, {name.value}),
                       .done = done};
    });
  }

  void on(const Loaded<NodeStart>& loaded) {
    --loads_;
    if (retry_if_failed(self_, loaded.result, retry_)) return;
    const NodeStart& start = *loaded.result;
    if (!std::exchange(loaded_, true)) {
      stored_ = start.record;
      keeper_ = NodeKeeper(stored_.value_or(Node{.name = name_, .unsurveyed = start.newcomer}),
                           controller_->local, self_.uptime());
      keeper_.presence().expect_among(controller_->nodes_at_start);
      if (stored_) self_.send(pool_address(stored_->pool), NodeChanged{*stored_});
      tell_quarantine();
      roll_.expect(start.tasks);
      for (const TaskId task : roll_.missing()) self_.send(task_address(task), Recall{.node = name_});
      for (const Frame& frame : std::exchange(early_, {})) on(frame);
    }
    keeper_.set_member(start.member);
    next_replies_.push_back(start.done);
    on(Tick{});
  }

  void on(Assign assign) {
    roll_.heard(assign.task);
    if (controller_->local) assign.assignment.leased = false;
    const bool over = assign.assignment.replicas.empty();
    view_.assign(assign.task, assign.from, assign.quoted, std::move(assign.assignment));
    // `down` waits for the runs' folders to go, and within one process a message costs little.
    if (over && controller_->local) view_.exchange().hurry();
    flush_.request(self_);
  }

  void on(const Frame& frame) {
    if (!loaded_) {
      if (early_.size() < 8) early_.push_back(frame);
    } else if (frame.bytes.empty()) {
      keeper_.presence().hung_up();
    } else if (auto message = decode<AgentMessage>(frame.bytes)) {
      if (auto* usage = std::get_if<UsageReport>(&*message)) {
        take_usage(self_.directory(), *controller_, name_, std::move(*usage));
        return;
      }
      if (const auto* report = std::get_if<Report>(&*message))
        controller_->board->post(name_, *report, self_.now());
      if (std::holds_alternative<Renewal>(*message)) put_off_tick();
      keeper_.receive(std::move(*message), view_, self_.uptime());
    } else {
      log_refusal(text("{}: dropped a message: {}", self_.name(), message.error().message));
    }
    flush_.request(self_);
  }

  void on(const SetCordon& request) {
    if (!loaded_) return;
    keeper_.set_cordon(request.cordon);
    write_trail(trails_, request.trail);
    if (!request.cordon.closed) keeper_.set_quarantine("");
    next_replies_.push_back(request.done);
    on(Tick{});
  }

  void on(const SetQuarantine& request) {
    if (!loaded_) return;
    keeper_.set_quarantine(request.evidence);
    next_replies_.push_back(request.done);
    flush_.request(self_);
  }

  void on(const Doubt& doubt) {
    keeper_.presence().doubt(doubt.doubting, self_.uptime(), *controller_->config->get());
    if (doubt.recall) sighting_ = {};
    flush_.request(self_);
  }

  void on(const Part& part) {
    keeper_.part();
    parting_ = part.done;
    flush_.request(self_);
  }

  void on(Tick /*tick*/) {
    const auto& deadline = keeper_.record().cordon.deadline;
    const bool needed = !controller_->local || (deadline && *deadline >= self_.now());
    tick_ =
        needed ? self_.after<Tick>(std::min<Duration>(controller_->config->get()->heartbeat(), 1s)) : nullptr;
    flush_.request(self_);
  }

  void on(Resend /*resend*/) {
    view_.exchange().hurry();
    if (view_.contact().reach != Contact::Reach::Silent) view_.exchange().timed_out();
    flush_.request(self_);
  }

  void on(const Written& written) {
    writing_ = false;
    // A restarted Pool may have read what a failed write left.
    const bool news = std::exchange(unsure_, !written.result) || storing_ != stored_;
    if (written.result && news) {
      tell_pools();
      self_.send(alerts_address(), Stirred{.node = name_});
      tell_quarantine();
    }
    for (const Reply<>& reply : std::exchange(replies_, {})) reply(written.result);
    if (retry_if_failed(self_, written.result, retry_)) {
      if (!next_replies_.empty()) return;
      keeper_.set_cordon(stored_.value_or(Node{}).cordon);
      keeper_.set_quarantine(stored_.value_or(Node{}).quarantine);
      return;
    }
    if (const auto grant = keeper_.grant(view_, *controller_->config->get(), self_.uptime())) {
      view_.exchange().hurry();
      send_desired();
      link_.send(encode<NodeMessage>(*grant));
    }
    flush_.request(self_);
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    if (!loaded_ || retired_) return;
    const SharedConfig config = controller_->config->get();
    tell_tasks(*config);
    tell_health();
    // The agent kills whatever a message leaves out, so none goes before every task has spoken.
    if (!roll_.complete()) return;
    keeper_.survey(view_, config, self_.uptime());
    if (keeper_.departs(view_, self_.now())) depart();
    send_desired();
    if (const auto pace = keeper_.take_pace(view_, *config)) link_.send(encode<NodeMessage>(*pace));
    if (keeper_.parted(view_, *config)) parting_({});
    if (!writing_) store(*config);
  }

  [[nodiscard]] Facts facts() const {
    const Node& node = keeper_.record();
    Strings strays;
    for (const Stray& stray : node.strays) {
      strays.push_back(text("task {} replica {}{}", stray.key.task, stray.key.replica,
                            stray.spared ? " (left to run)" : ""));
    }
    return {{"name", fact(name_)},
            {"pool", fact(node.pool)},
            {"status", fact(node.status)},
            {"message", node.message},
            {"contact", trace_of(view_.contact())},
            {"silent_for",
             fact(controller_->local ? Duration{} : self_.uptime() - keeper_.presence().last_heard())},
            {"longest_lease", fact(node.longest_lease)},
            {"tasks", fact(view_.tasks())},
            {"strays", abridged(strays, 50)}};
  }

 private:
  // Each heartbeat does a tick's work, so an idle node wakes only for those.
  void put_off_tick() {
    if (controller_->local || keeper_.record().cordon.deadline || keeper_.record().profile.leaves_at) return;
    tick_ = self_.after<Tick>(controller_->config->get()->heartbeat() * 3 / 2);
  }

  void tell_tasks(const ClusterConfig& config) {
    auto news = view_.take_news();
    keeper_.judge(view_, config, {.now = self_.now(), .uptime = self_.uptime()});
    const auto tell_contact = [&] {
      for (const TaskId task : view_.take_uncontacted()) self_.send(task_address(task), view_.contact());
    };
    // Slurm signals the replicas together with their agent, and they are evicted, not at fault.
    if (const auto& profile = view_.profile(); profile && profile->leaves_at && view_.contact().evict) {
      tell_contact();
    }
    for (auto& [task, replicas] : news) self_.send(task_address(task), Observed{std::move(replicas)});
    tell_contact();
  }

  // It asks again until it is no member.
  void depart() {
    if (self_.uptime() < next_departure_) return;
    next_departure_ = self_.uptime() + 1s;
    // Its agent calls again at once, and is refused.
    const Reply<> hang_up([&link = link_](const Result<>& removed) {
      if (removed) link.send("");
    });
    self_.send(identity_address(), Expel{.name = name_, .force = true, .done = hang_up, .departing = true});
  }

  void send_desired() {
    auto desired = view_.take_message();
    reminder_.follow(self_, view_.exchange(), desired.has_value());
    if (desired) link_.send(encode<NodeMessage>(std::move(*desired)));
  }

  void tell_health() {
    if (controller_->local) return;
    const Contact& contact = view_.contact();
    Sighting sighting{.node = name_, .heard = contact.reach == Contact::Reach::Heard};
    if (contact.reach == Contact::Reach::Silent && !contact.lost) {
      sighting.silent_since = keeper_.presence().last_heard();
    }
    if (std::exchange(sighting_, sighting) != sighting) self_.send(health_address(), sighting);
  }

  // A node has a record from its first report until it is removed and its tasks are gone. A lease is
  // granted only after a commit, which proves that this controller still has the home's lock.
  void store(const ClusterConfig& config) {
    const bool listed =
        keeper_.member() ? stored_ || controller_->local || view_.profile() : stored_ && view_.busy();
    const bool granting = listed && keeper_.prepare_grant(view_, config);
    const bool changed = unsure_ || (listed ? stored_ != keeper_.record() : stored_.has_value());
    replies_ = std::exchange(next_replies_, {});
    if (granting || changed || !trails_.empty()) {
      writing_ = true;
      storing_ = listed ? std::optional(keeper_.record()) : std::nullopt;
      Batch batch = std::exchange(trails_, {});
      if (changed) batch.push_back(storing_ ? write_node(*storing_) : Write{.key = keys::node(name_)});
      self_.send(journal_address(), Commit{.batch = std::move(batch), .done = self_.reply<Written>()});
      return;
    }
    if (!keeper_.member() && !view_.busy() && loads_ == 0) {
      retired_ = true;
      self_.retire();
    }
    for (const Reply<>& reply : std::exchange(replies_, {})) reply({});
  }

  // Whoever asked for it may have crashed since, and its successor has seen no reason to check this node.
  void tell_quarantine() const {
    if (stored_ && !stored_->quarantine.empty()) self_.send(quarantine_address(), Accuse{});
  }

  void tell_pools() {
    const auto before = std::exchange(stored_, storing_);

    if (before && (!stored_ || stored_->pool != before->pool)) {
      self_.send(pool_address(before->pool), NodeChanged{.node = *before, .left = true});
    }
    if (stored_) self_.send(pool_address(stored_->pool), NodeChanged{*stored_});
    if (stored_ && (!before || before->status != stored_->status)) {
      log_info(text("{} is {}", self_.name(), stored_->status));
    }
  }

  Self<NodeActor> self_;
  const Controller* controller_;
  NodeName name_;
  Link& link_;
  NodeView view_;
  NodeKeeper keeper_;
  RollCall roll_;
  bool loaded_ = false;
  unsigned loads_ = 0;
  std::vector<Frame> early_;
  bool writing_ = false;
  bool unsure_ = false;  // The last write failed, and may have been stored all the same.
  bool retired_ = false;
  std::optional<Node> stored_;
  std::optional<Node> storing_;
  std::vector<Reply<>> replies_;  // For the write under way.
  std::vector<Reply<>> next_replies_;
  Batch trails_;  // Of those.
  Reply<> parting_;
  Sighting sighting_;
  Uptime next_departure_;
  FlushLater flush_;
  Lifetime retry_;
  Reminder reminder_;
  Lifetime tick_;
};

}  // namespace

void start_node(Directory& directory, const Controller* controller, const NodeName& node) {
  start_actor<NodeShell>(directory, node_address(node), cluster_address().name, controller, node);
}

void refresh_node(Directory& directory, const Controller* controller, const NodeName& node, Reply<> done) {
  start_node(directory, controller, node);
  directory.send(node_address(node), Refresh{std::move(done)});
}

}  // namespace troupe
