#include "runtime/remote/gateway.hpp"

#include <sys/prctl.h>

#include "runtime/base/format.hpp"
#include "runtime/codec/frames.hpp"
#include "runtime/link/receiver.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/remote/visit.hpp"
#include "runtime/rpc/quiet_hang_ups.hpp"
#include "runtime/rpc/secure.hpp"
#include "runtime/tls/tokens.hpp"

namespace troupe {

namespace {

constexpr auto handshake_time = 5 * kj::SECONDS;
// Further connections wait in the kernel's queue. The oldest gives way once it has had its chance, so that
// silent ones cannot keep an agent out, and a cluster that returns all at once wastes no handshake.
constexpr std::size_t most_handshakes = 512;
constexpr auto handshake_chance = 3 * kj::SECONDS;

// Keeps a visitor's RPC going until it leaves, falls silent or is sent away.
class Conversation {
 public:
  Conversation(Lobby& lobby, kj::AuthenticatedStream peer, const std::string& address)
      : lobby_(lobby),
        visit_(std::make_shared<Visit>()),
        stream_(kj::mv(peer.stream)),
        name_(to_std(kj::downcast<kj::TlsPeerIdentity>(*peer.peerIdentity).getCommonName())),
        wire_(*stream_, lobby.timer(),
              {.frame = [this](std::string frame) { lobby_.take_frame(*visit_, std::move(frame)); },
               .garbled =
                   [address](const kj::Exception& error) {
                     log_refusal(text("closed a connection from {}: {}", address, reason_of(error)));
                   }}),
        network_(wire_, capnp::rpc::twoparty::Side::SERVER,
                 message_limit(name_.starts_with(member_prefix) ? largest_message : Bytes{65536})),
        rpc_(capnp::makeRpcServer(network_, reception(lobby, visit_))) {
    visit_->common_name = name_;
    visit_->address = address;
    visit_->wire = &wire_;
    visit_->deadline = lobby.timer().now() + 2 * handshake_time;
    // In words. Each session may have a frame waiting for its client, and other calls must get past them all.
    const std::size_t for_sessions =
        name_.starts_with(member_prefix) ? most_sessions_of_node * largest_payload / 8 : 0;
    rpc_.setFlowLimit((1U << 20U) + for_sessions);
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  ~Conversation() noexcept {
    visit_->open = false;
    visit_->agent = nullptr;
    visit_->frames = nullptr;
    visit_->tunnels = nullptr;
    const auto seat = lobby_.present.find(visit_->member.value_or(Member{}).name);
    if (seat == lobby_.present.end() || seat->second != visit_) return;
    lobby_.deliver(seat->first, "");
    lobby_.present.erase(seat);
  }

  kj::Promise<void> run() {
    auto dismissal = kj::newPromiseAndFulfiller<void>();
    visit_->hang_up = kj::mv(dismissal.fulfiller);
    auto left = [this] {
      if (visit_->member) log_info(text("{} has disconnected", visit_->member->name));
    };
    return network_.onDisconnect()
        .then(kj::mv(left))
        .exclusiveJoin(kj::mv(dismissal.promise))
        .exclusiveJoin(expire());
  }

 private:
  kj::Promise<void> expire() {
    return lobby_.timer().atTime(visit_->deadline).then([this]() -> kj::Promise<void> {
      if (lobby_.timer().now() < visit_->deadline) return expire();
      log_refusal(text("closed a connection from {}: it stayed silent", visit_->address));
      return kj::READY_NOW;
    });
  }

  Lobby& lobby_;
  SharedVisit visit_;
  kj::Own<kj::AsyncIoStream> stream_;
  std::string name_;
  Wire wire_;
  capnp::TwoPartyVatNetwork network_;
  capnp::RpcSystem<capnp::rpc::twoparty::VatId> rpc_;
};

// All that lives on the gateway's thread.
class Door {
 public:
  Door(kj::AsyncIoContext& io, const Doorman& doorman,
       std::function<void(const NodeName&, std::string)> deliver)
      : lobby{.io = io, .doorman = doorman, .deliver = std::move(deliver)},
        tls_(tls_context(doorman.server, doorman.authority.chain.at(0))) {}

  void take(kj::Own<kj::AsyncIoStream> stream) {
    const int socket = stream->getFd().orDefault(-1);
    // Handshakes for agents that have given up would keep the later ones waiting until they gave up too.
    if (has_hung_up(socket)) return;
    const std::string address = remote_end(socket).host;
    if (handshakes_.size() == most_handshakes)
      handshakes_.extract(handshakes_.begin()).mapped().give_way->fulfill();
    auto room = kj::newPromiseAndFulfiller<void>();
    handshakes_.emplace(++arrivals_,
                        Handshake{.since = lobby.timer().now(), .give_way = kj::mv(room.fulfiller)});
    auto crowded_out = room.promise.then(
        []() -> kj::Promise<kj::AuthenticatedStream> { return KJ_EXCEPTION(OVERLOADED, "silent"); });
    auto handshake = kj::evalNow([&] {
      return tls_->wrapServer(kj::AuthenticatedStream{
          .stream = kj::mv(stream), .peerIdentity = kj::UnknownPeerIdentity::newInstance()});
    });
    auto converse = [this, address](kj::AuthenticatedStream peer) {
      auto conversation = kj::heap<Conversation>(lobby, kj::mv(peer), address);
      return conversation->run().attach(kj::mv(conversation));
    };
    tasks.add(lobby.timer()
                  .timeoutAfter(handshake_time, handshake.exclusiveJoin(kj::mv(crowded_out)))
                  .attach(kj::defer([this, number = arrivals_] { handshakes_.erase(number); }))
                  .then(kj::mv(converse))
                  .catch_([address](kj::Exception&& error) {
                    log_refusal(text("refused a connection from {}: {}", address, reason_of(error)));
                  }));
  }

  [[nodiscard]] bool full() const {
    return handshakes_.size() == most_handshakes &&
           lobby.timer().now() - handshakes_.begin()->second.since < handshake_chance;
  }

  // Null if the node is not connected.
  Visit* find(const NodeName& node) {
    const auto seat = lobby.present.find(node);
    return seat == lobby.present.end() || !seat->second->open ? nullptr : seat->second.get();
  }

  void dismiss(const NodeName& node) {
    if (Visit* visit = find(node)) {
      visit->open = false;
      visit->hang_up->fulfill();
    }
  }

  Lobby lobby;

 private:
  struct Handshake {
    kj::TimePoint since;
    kj::Own<kj::PromiseFulfiller<void>> give_way;
  };

  kj::Own<kj::TlsContext> tls_;
  std::map<std::uint64_t, Handshake> handshakes_;
  std::uint64_t arrivals_ = 0;

 public:
  QuietTasks tasks;  // Last, since they use all the rest.
};

}  // namespace

class Gateway::Parts {
 public:
  class End final : public Link {
   public:
    End(Parts& parts, NodeName node) : parts_(parts), node_(std::move(node)) {}

    // An empty message breaks the connection, just as one tells of a break.
    void send(std::string message) override {
      parts_.post([this, message = std::move(message)](Door& door) {
        if (message.empty()) door.dismiss(node_);
        Visit* visit = door.find(node_);
        if (visit == nullptr) return;
        if (visit->frames->by_calls()) {
          visit->frames->send(visit->agent, for_version_1(message));
        } else {
          visit->frames->send(visit->agent, message);
        }
      });
    }
    void listen(std::function<void(std::string)> receive) override { receiver.set(std::move(receive)); }

    Receiver receiver;

   private:
    Parts& parts_;
    NodeName node_;
  };

  End& end(const NodeName& node) {
    const std::scoped_lock lock(mutex_);
    return ends_.try_emplace(node, *this, node).first->second;
  }

  void post(std::function<void(Door&)> job) {
    jobs_.post([this, job = std::move(job)] { job(*door_); });
  }

  void open(Fd listener, Doorman doorman) {
    thread_ = std::jthread([this, listener = std::move(listener), doorman = std::move(doorman)]() mutable {
      prctl(PR_SET_NAME, "gateway");
      const QuietHangUps quiet;
      auto io = kj::setupAsyncIo();
      Door door(io, doorman, [this](const NodeName& node, std::string frame) {
        end(node).receiver.hand(std::move(frame));
      });
      door_ = &door;
      const auto accepting = accept_all(
          io, std::move(listener), [&](kj::Own<kj::AsyncIoStream> stream) { door.take(kj::mv(stream)); },
          [&] { return door.full(); });
      jobs_.run().wait(io.waitScope);
      // The nodes are not gone just because this process is going.
      door.lobby.present.clear();
    });
  }

  void close() {
    jobs_.close();
    if (thread_.joinable()) thread_.join();
  }

 private:
  JobQueue jobs_;
  Door* door_ = nullptr;
  std::mutex mutex_;
  std::map<NodeName, End> ends_;
  std::jthread thread_;
};

Gateway::Gateway() : parts_(std::make_unique<Parts>()) {}
Gateway::~Gateway() { close(); }

void Gateway::open(Fd listener, Doorman doorman) { parts_->open(std::move(listener), std::move(doorman)); }
void Gateway::close() { parts_->close(); }
Link& Gateway::link_to(const NodeName& node) { return parts_->end(node); }

void Gateway::disconnect(const NodeName& node) {
  parts_->post([node](Door& door) { door.dismiss(node); });
}

void Gateway::spawn(const NodeName& node, const RunKey& run, const SessionRequest& request,
                    const Reply<Fd>& done) {
  parts_->post([node, run, request, done](Door& door) {
    const auto asked = guarded([&] {
      Visit* visit = door.find(node);
      if (visit == nullptr) throw Failure(Fault::Unavailable, "the node is unreachable; see `troupe nodes`");
      spawn_through(door.lobby, *visit, run, request, done);
    });
    if (!asked) done(failure(asked.error()));
  });
}

void Gateway::probe(const NodeName& node, const Question& question, const Reply<Findings>& done) {
  parts_->post([node, question, done](Door& door) {
    Visit* visit = door.find(node);
    if (visit == nullptr) {
      done(failure(Fault::Unavailable, "it is not connected"));
      return;
    }
    auto request = visit->agent.probeRequest();
    mapping::put(request.initQuestion(), question);
    using Results = capnp::Response<schema::Agent::ProbeResults>;
    door.tasks.add(relay(
        door.lobby.timer().timeoutAfter(3 * kj::SECONDS, kj::Promise<Results>(request.send())),
        [](const Results& results) { return mapping::get(results.getFindings()); }, done));
  });
}

}  // namespace troupe
