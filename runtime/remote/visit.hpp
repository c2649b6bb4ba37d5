#pragma once

#include <map>

#include "runtime/remote/channel.hpp"
#include "runtime/remote/gateway.hpp"

namespace troupe {

// One connection to the gateway, once its peer has shown a certificate. Only the gateway's thread uses these.

inline constexpr auto longest_pause = 30 * kj::SECONDS;

struct Visit {
  std::string common_name;
  std::string address;
  kj::TimePoint deadline = kj::origin<kj::TimePoint>();  // By when it must have been heard again.
  kj::Own<kj::PromiseFulfiller<void>> hang_up;
  Wire* wire = nullptr;  // While it is open.
  bool open = true;

  // From its hello on.
  std::optional<Member> member;
  std::uint64_t instance = 0;
  schema::Agent::Client agent = nullptr;
  kj::Own<FrameSender> frames;
  kj::Own<QuietTasks> tunnels = kj::heap<QuietTasks>();
  Lifetime session_seats = std::make_shared<bool>();  // Each session holds a copy.
  bool shipping = false;
};

using SharedVisit = std::shared_ptr<Visit>;

struct Lobby {
  kj::AsyncIoContext& io;
  const Doorman& doorman;
  std::function<void(const NodeName&, std::string)> deliver;
  std::map<NodeName, SharedVisit> present;

  [[nodiscard]] kj::Timer& timer() const { return io.provider->getTimer(); }
  void take_frame(Visit& from, std::string frame) const;
};

// What the visitor may call.
schema::Controller::Client reception(Lobby& lobby, SharedVisit visit);

// Starts a session on the visitor's node, and gives the socket of its frames.
void spawn_through(Lobby& lobby, Visit& visit, const RunKey& run, const SessionRequest& request,
                   const Reply<Fd>& done);

}  // namespace troupe
