#include "runtime/remote/wire.hpp"

#include <capnp/rpc.capnp.h>
#include <capnp/serialize.h>

#include <algorithm>

#include "runtime/codec/mapping.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_unsent = std::size_t{8} << 20U;

}  // namespace

Wire::Wire(kj::AsyncIoStream& stream, kj::Timer& timer, Listeners listeners)
    : stream_(stream),
      timer_(timer),
      listeners_(std::move(listeners)),
      heard_at_(timer.now()),
      spoke_at_(timer.now()) {}

void Wire::send_frame(const std::string& frame) {
  if (unsent_.size() > most_unsent) return;
  capnp::MallocMessageBuilder message(static_cast<unsigned>(frame.size() / sizeof(capnp::word)) + 8);
  message.initRoot<capnp::rpc::Message>().initObsoleteSave().setAs<capnp::Data>(mapping::bytes(frame));
  enqueue(message.getSegmentsForOutput());
}

Wire::Incoming Wire::next_of_rpc(capnp::ReaderOptions options) {
  constexpr std::size_t word = sizeof(capnp::word);
  auto rest = unread_.slice(taken_, filled_ / word).asConst();
  std::size_t size = 0;
  for (; (size = capnp::expectedSizeInWordsFromPrefix(rest)) <= rest.size();
       rest = rest.slice(size, rest.size())) {
    taken_ += size;
    capnp::FlatArrayMessageReader reader(rest.slice(0, size), options);
    const auto message = reader.getRoot<capnp::rpc::Message>();
    if (message.isObsoleteSave()) {
      listeners_.frame(mapping::get(message.getObsoleteSave().getAs<capnp::Data>()));
      continue;
    }
    auto words = kj::heapArray<capnp::word>(size);
    std::ranges::copy(rest.slice(0, size).asBytes(), words.asBytes().begin());
    auto own = kj::heap<capnp::FlatArrayMessageReader>(words, options);
    return kj::Maybe(capnp::MessageReaderAndFds{.reader = own.attach(kj::mv(words))});
  }
  if (size > options.traversalLimitInWords) return KJ_EXCEPTION(FAILED, "Message is too large");
  make_room(size);
  const std::size_t missing = (size * word) - filled_;
  auto room = unread_.asBytes().slice(filled_, unread_.size() * word);
  return stream_.tryRead(room.begin(), missing, room.size())
      .then([this, options, missing](std::size_t count) -> Incoming {
        if (count < missing) return kj::Maybe<capnp::MessageReaderAndFds>();
        filled_ += count;
        heard_at_ = timer_.now();
        return next_of_rpc(options);
      });
}

// Moves the start of the next message to the front of a buffer that can hold all of it.
void Wire::make_room(std::size_t words) {
  constexpr std::size_t usual = 640;
  const auto start = unread_.asBytes().slice(taken_ * sizeof(capnp::word), filled_);
  if (const std::size_t wanted = std::max(words, usual); wanted != unread_.size()) {
    auto other = kj::heapArray<capnp::word>(wanted);
    std::ranges::copy(start, other.asBytes().begin());
    unread_ = kj::mv(other);
  } else if (taken_ != 0) {
    std::ranges::copy(start, unread_.asBytes().begin());
  }
  filled_ = start.size();
  taken_ = 0;
}

Wire::Incoming Wire::tryReadMessage(kj::ArrayPtr<kj::AutoCloseFd> /*fds*/, capnp::ReaderOptions options,
                                    kj::ArrayPtr<capnp::word> /*scratch*/) {
  return kj::evalNow([&] { return next_of_rpc(options); }).catch_([this](kj::Exception&& error) -> Incoming {
    if (error.getType() != kj::Exception::Type::DISCONNECTED) listeners_.garbled(error);
    return kj::mv(error);
  });
}

void Wire::enqueue(kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>> segments) {
  const std::size_t had = unsent_.size();
  unsent_.resize(had + (capnp::computeSerializedSizeInWords(segments) * sizeof(capnp::word)));
  kj::ArrayOutputStream out(kj::arrayPtr(&unsent_[had], unsent_.size() - had).asBytes());
  capnp::writeMessage(out, segments);
  spoke_at_ = timer_.now();
  if (std::exchange(flushing_, true)) return;
  // After a failed write nothing more is sent, and the reading side finds that the connection is gone.
  flushed_ = kj::evalLater([this] { return flush(); }).eagerlyEvaluate([](kj::Exception&& /*gone*/) {});
}

kj::Promise<void> Wire::flush() {
  flushing_ = !unsent_.empty();
  if (!flushing_) return kj::READY_NOW;
  auto bytes = kj::heap(std::exchange(unsent_, {}));
  return stream_.write(bytes->data(), bytes->size()).attach(kj::mv(bytes)).then([this] { return flush(); });
}

kj::Promise<void> Wire::writeMessage(kj::ArrayPtr<const int> /*fds*/,
                                     kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>> segments) {
  enqueue(segments);
  return kj::READY_NOW;
}

kj::Promise<void> Wire::writeMessages(
    kj::ArrayPtr<kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>>> messages) {
  for (const auto& segments : messages) enqueue(segments);
  return kj::READY_NOW;
}

kj::Promise<void> Wire::end() {
  return kj::Promise<void>(std::exchange(flushed_, kj::READY_NOW)).then([this] {
    flushing_ = true;
    stream_.shutdownWrite();
  });
}

}  // namespace troupe
