#pragma once

#include <capnp/serialize-async.h>

#include "runtime/rpc/loop.hpp"

namespace troupe {

// The messages of one connection between an agent and its controller: those of the RPC system, and frames,
// which nothing answers. All that one turn of the loop sends is one write.
class Wire final : public capnp::MessageStream {
 public:
  struct Listeners {
    std::function<void(std::string)> frame;  // An empty one only shows that the other end is there.
    // The RPC system ends a connection whose message it cannot read, and does not say why.
    std::function<void(const kj::Exception&)> garbled = [](const kj::Exception& /*error*/) {};
  };

  Wire(kj::AsyncIoStream& stream, kj::Timer& timer, Listeners listeners);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() noexcept = default;

  // It is dropped while much is unsent: the Link port allows that.
  void send_frame(const std::string& frame);
  [[nodiscard]] kj::Duration heard_ago() const { return timer_.now() - heard_at_; }
  [[nodiscard]] kj::Duration spoke_ago() const { return timer_.now() - spoke_at_; }

  kj::Promise<kj::Maybe<capnp::MessageReaderAndFds>> tryReadMessage(
      kj::ArrayPtr<kj::AutoCloseFd> fds, capnp::ReaderOptions options,
      kj::ArrayPtr<capnp::word> scratch) override;
  kj::Promise<void> writeMessage(kj::ArrayPtr<const int> fds,
                                 kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>> segments) override;
  kj::Promise<void> writeMessages(
      kj::ArrayPtr<kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>>> messages) override;
  kj::Maybe<int> getSendBufferSize() override { return nullptr; }
  kj::Promise<void> end() override;

 private:
  using Incoming = kj::Promise<kj::Maybe<capnp::MessageReaderAndFds>>;

  Incoming next_of_rpc(capnp::ReaderOptions options);
  void make_room(std::size_t words);
  void enqueue(kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>> segments);
  kj::Promise<void> flush();

  kj::AsyncIoStream& stream_;
  kj::Timer& timer_;
  Listeners listeners_;
  kj::TimePoint heard_at_;
  kj::TimePoint spoke_at_;
  kj::Array<capnp::word> unread_;
  std::size_t taken_ = 0;   // Words of it.
  std::size_t filled_ = 0;  // Bytes of it.
  std::string unsent_;
  bool flushing_ = false;
  kj::Promise<void> flushed_ = kj::READY_NOW;
};

}  // namespace troupe
