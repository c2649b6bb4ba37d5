#include "actors/agent/messages.hpp"
#include "actors/common/shell.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/lifecycle/agent_state.hpp"
#include "runtime/lifecycle/lease_holder.hpp"

namespace troupe {
namespace {

// How long the news of an exit waits for the last lines of the log to be read.
constexpr Duration last_sample_wait = 50ms;

class AgentShell {
 public:
  AgentShell(Self<AgentActor> self, Machine* machine)
      : self_(std::move(self)),
        machine_(machine),
        state_(machine->epoch, self_.incarnation(), machine->profile) {
    if (!machine_->cards.empty()) state_.describe(machine_->profile, machine_->cards);
    machine_->link->listen(self_.callback<Frame>());
    for (const auto& child : self_.directory().children(self_.name())) {
      self_.directory().revive(child);
      self_.send(Address<ReplicaActor>{child}, Repeat{});
    }
    // It may still have the runs of an Agent before this one.
    self_.send(sampler_address(machine_->name), Subjects{});
    on(Retry{});
  }

  void on(Retry /*retry*/) { machine_->host->list(self_.reply<Listed>()); }

  void on(const Listed& listed) {
    if (!listed.result) {
      self_.warn(listed.result.error().message);
      retry_ = self_.after<Retry>(1s);
      return;
    }
    for (const FoundRun& run : *listed.result) {
      state_.adopt(run.key, run.gpus);
      start_replica(self_.directory(), machine_, run.key);
    }
    listed_ = true;
    if (machine_->remote) on(Heartbeat{});
    flush_.request(self_);
  }

  void on(const Frame& frame) {
    const auto message = frame.bytes.empty() ? NodeMessage{} : decode<NodeMessage>(frame.bytes);
    if (!message) {
      self_.warn("dropped a message: " + message.error().message);
      return;
    }
    if (frame.bytes.empty()) {
      state_.exchange().introduce();
      renewal_due_ = true;
    }
    if (const auto* desired = std::get_if<Desired>(&*message)) state_.receive(*desired);
    if (const auto* grant = std::get_if<Grant>(&*message)) {
      const Duration beat = lease_.heartbeat();
      lease_.receive(*grant, state_.exchange());
      if (lease_.heartbeat() != beat) on(Heartbeat{});
    }
    flush_.request(self_);
  }

  void on(Seen seen) {
    const RunKey key = seen.observation.key;
    if (auto subject = seen.observation.process.exit ? state_.subject(key) : std::nullopt) {
      if (ending_.contains(key)) return;
      subject->stopping = true;
      just_ended_.push_back(std::move(*subject));
      ending_[key] = {.observation = std::move(seen.observation)};
    } else {
      state_.observe(std::move(seen.observation));
    }
    flush_.request(self_);
  }

  void on(Sampled sampled) {
    if (!sampled.usage.empty()) {
      machine_->link->send(
          encode<AgentMessage>(UsageReport{.sent_at = self_.uptime(), .runs = std::move(sampled.usage)}));
    }
    // A last sample goes along with its exit.
    const Haste haste = sampled.last_of.empty() ? Haste::Now : Haste::Soon;
    for (auto& [key, sample] : sampled.samples) state_.note(key, std::move(sample), haste);
    for (const RunKey& key : sampled.last_of) {
      if (auto ended = ending_.extract(key)) state_.observe(std::move(ended.mapped().observation));
    }
    flush_.request(self_);
  }

  void on(SamplerUp /*up*/) {
    subjects_.clear();
    flush_.request(self_);
  }

  void on(const Hello& hello) {
    state_.repeat_order(hello.key);
    flush_.request(self_);
  }

  void on(const Discarded& discarded) {
    ending_.erase(discarded.key);
    state_.forget(discarded.key);
    flush_.request(self_);
  }
  void on(const Down& down) { self_.directory().revive(down.child); }

  void on(const Describe& describe) {
    machine_->profile = describe.profile;
    machine_->cards = describe.cards;
    state_.describe(describe.profile, describe.cards);
    flush_.request(self_);
  }

  void on(Heartbeat /*beat*/) {
    // On a grid of the wall clock, so that a controller wakes once for the beats of many nodes.
    const Duration beat = lease_.heartbeat();
    beat_ =
        self_.after<Heartbeat>(beat - (self_.now().time_since_epoch() % std::max(beat / 40, Duration{1})));
    renewal_due_ = true;
    flush_.request(self_);
  }

  void on(const PassedOn& passed) {
    lease_.passed_on(passed.grant);
    if (passed.grant.parting && parting_) (*parting_)({});
    // A controller that is shutting down waits to hear this.
    if (std::exchange(holds_long_lease_, passed.grant.parting) != passed.grant.parting) on(Heartbeat{});
  }

  void on(const Part& part) {
    parting_ = part.done;
    if (state_.leased().empty()) part.done({});
    on(Heartbeat{});
  }

  void on(Resend /*resend*/) {
    state_.exchange().timed_out();
    flush_.request(self_);
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    sample_ended();
    if (!listed_) return;
    follow_lease();
    tell_sampler();
    for (const RunOrder& order : state_.take_orders()) {
      start_replica(self_.directory(), machine_, order.replica.key);
      self_.send(replica_address(machine_->name, order.replica.key), order);
    }
    // A heartbeat counts only together with the state that it names.
    if (renewal_due_) state_.exchange().hurry();
    auto report = state_.take_message();
    reminder_.follow(self_, state_.exchange(), report.has_value());
    if (report) {
      report->sent_at = self_.uptime();
      machine_->link->send(encode<AgentMessage>(std::move(*report)));
    }
    if (std::exchange(renewal_due_, false)) {
      machine_->link->send(encode<AgentMessage>(
          lease_.renewal(state_.exchange(), self_.uptime(), !leased_.empty(), parting_.has_value())));
    }
  }

  [[nodiscard]] Facts facts() const {
    const Profile& profile = machine_->profile;
    return {{"node", fact(machine_->name)},
            {"version", profile.version},
            {"address", profile.address},
            {"epoch", fact(machine_->epoch)},
            {"runs", fact(state_.run_count())},
            {"leased_runs", fact(leased_.size())},
            {"lease_left", fact(std::max(lease_.until() - self_.uptime(), Duration{}))}};
  }

 private:
  struct Ending {
    Observation observation;
    Lifetime timer;
  };

  void sample_ended() {
    if (just_ended_.empty()) return;
    Sampled nothing;
    for (const WatchedRun& subject : just_ended_) nothing.last_of.push_back(subject.key);
    const Lifetime timer = self_.directory().clock().after(
        last_sample_wait, [self = self_, nothing] { self.tell_self(nothing); });
    for (const RunKey& key : nothing.last_of) {
      if (const auto ending = ending_.find(key); ending != ending_.end()) ending->second.timer = timer;
    }
    start_sampler(self_.directory(), machine_);
    self_.send(sampler_address(machine_->name), SampleLast{std::exchange(just_ended_, {})});
  }

  void tell_sampler() {
    auto subjects = state_.subjects();
    if (subjects == subjects_) return;
    subjects_ = std::move(subjects);
    start_sampler(self_.directory(), machine_);
    self_.send(sampler_address(machine_->name), Subjects{subjects_});
  }

  void follow_lease() {
    const bool renewed = lease_.settle(state_.exchange());
    const bool changed = std::exchange(leased_, state_.leased()) != leased_;
    if (leased_.empty() || (!renewed && !changed)) return;
    if (lease_.until() <= self_.uptime() + lease_.heartbeat() && changed) renewal_due_ = true;
    // An agent that has just started has no lease, and must not cut short the one that its shims have.
    if (lease_.until() <= self_.uptime()) return;
    machine_->host->renew(leased_, lease_.until(),
                          Reply<>([self = self_, grant = lease_.held()](const Result<>& done) {
                            if (done) self.tell_self(PassedOn{grant});
                          }));
  }
  Self<AgentActor> self_;
  Machine* machine_;
  AgentState state_;
  bool listed_ = false;
  LeaseHolder lease_;
  std::vector<RunKey> leased_;
  std::vector<WatchedRun> subjects_;  // As the Sampler was told.
  std::map<RunKey, Ending> ending_;
  std::vector<WatchedRun> just_ended_;
  bool renewal_due_ = false;
  bool holds_long_lease_ = false;
  std::optional<Reply<>> parting_;
  FlushLater flush_;
  Lifetime beat_;
  Lifetime retry_;
  Reminder reminder_;
};

}  // namespace

void start_agent(Directory& directory, Machine* machine) {
  start_actor<AgentShell>(directory, agent_address(machine->name), "", machine);
}

}  // namespace troupe
