#include "actors/agent/messages.hpp"
#include "actors/common/shell.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/lifecycle/agent_state.hpp"

namespace troupe {
namespace {

class AgentShell {
 public:
  AgentShell(Self<AgentActor> self, Machine* machine)
      : self_(std::move(self)),
        machine_(machine),
        state_(machine->epoch, self_.incarnation(), machine->capacity) {
    machine_->link->listen(self_.callback<Frame>());
    for (const auto& child : self_.directory().children(self_.name())) {
      self_.directory().revive(child);
      self_.send(Address<ReplicaActor>{child}, Repeat{});
    }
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
    flush_.request(self_);
  }

  void on(const Frame& frame) {
    const auto desired = decode<Desired>(frame.bytes);
    if (!desired) {
      self_.warn("dropped a message: " + desired.error().message);
      return;
    }
    state_.receive(*desired);
    flush_.request(self_);
  }

  void on(Seen seen) {
    state_.observe(std::move(seen.observation));
    flush_.request(self_);
  }

  void on(const Hello& hello) {
    state_.repeat_order(hello.key);
    flush_.request(self_);
  }

  void on(const Discarded& discarded) { state_.forget(discarded.key); }
  void on(const Down& down) { self_.directory().revive(down.child); }

  void on(const Resize& resize) {
    machine_->capacity = resize.capacity;
    state_.resize(resize.capacity);
    flush_.request(self_);
  }

  void on(Resend /*resend*/) {
    state_.exchange().timed_out();
    flush_.request(self_);
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    if (!listed_) return;
    for (const Order& order : state_.take_orders()) {
      start_replica(self_.directory(), machine_, order.replica.key);
      self_.send(replica_address(machine_->name, order.replica.key), order);
    }
    if (const auto report = state_.take_message()) {
      machine_->link->send(encode(*report));
      resend_ = self_.after<Resend>(resend_after);
    }
    if (state_.exchange().acknowledged()) resend_.reset();
  }

 private:
  Self<AgentActor> self_;
  Machine* machine_;
  AgentState state_;
  bool listed_ = false;
  FlushLater flush_;
  Lifetime retry_;
  Lifetime resend_;
};

}  // namespace

void start_agent(Directory& directory, Machine* machine) {
  start_actor<AgentShell>(directory, agent_address(machine->name), "", machine);
}

}  // namespace troupe
