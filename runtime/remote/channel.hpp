#pragma once

#include "runtime/model/log_parcel.hpp"
#include "runtime/remote/wire.hpp"
#include "runtime/rpc/calls.hpp"
#include "schemas/link.capnp.h"

namespace troupe {

// What both ends of a connection between an agent and its controller use.

inline constexpr Bytes largest_message = one_mebibyte * 256;

// Sends frames as the agreed version has it. Version 1 makes a call of each, and drops them while too many
// are unanswered: the Link port allows that.
class FrameSender {
 public:
  FrameSender(Wire& wire, std::uint16_t version) : wire_(wire), version_(version) {}

  [[nodiscard]] bool by_calls() const { return version_ == 1; }

  template <class Peer>
  void send(Peer& peer, const std::string& frame) {
    if (!by_calls()) {
      wire_.send_frame(frame);
    } else if (unanswered_ < 64) {
      auto request = peer.deliverRequest();
      request.setFrame(mapping::bytes(frame));
      ++unanswered_;
      calls_.add(request.send().ignoreResult().attach(kj::defer([this] { --unanswered_; })));
    }
  }

 private:
  Wire& wire_;
  std::uint16_t version_;
  unsigned unanswered_ = 0;
  QuietTasks calls_;
};

// One end of a tunnel or of a session. A socket's packets keep their bounds.
using SharedStream = std::shared_ptr<kj::Own<kj::AsyncIoStream>>;
schema::Pipe::Client pipe_into(SharedStream stream);
kj::Promise<void> pump(const SharedStream& from, schema::Pipe::Client to);

void put_parcel(schema::LogParcel::Builder out, const LogParcel& parcel);
LogParcel get_parcel(schema::LogParcel::Reader in);

}  // namespace troupe
