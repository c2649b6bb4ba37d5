#include "runtime/remote/wire.hpp"

#include <capnp/rpc.capnp.h>
#include <capnp/serialize.h>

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
  return capnp::tryReadMessage(stream_, options)
      .then([this, options](kj::Maybe<kj::Own<capnp::MessageReader>> read) -> Incoming {
        KJ_IF_MAYBE (reader, read) {
          heard_at_ = timer_.now();
          const auto message = (*reader)->getRoot<capnp::rpc::Message>();
          if (!message.isObsoleteSave()) {
            return kj::Maybe(capnp::MessageReaderAndFds{.reader = kj::mv(*reader)});
          }
          listeners_.frame(mapping::get(message.getObsoleteSave().getAs<capnp::Data>()));
          return next_of_rpc(options);
        }
        return kj::Maybe<capnp::MessageReaderAndFds>();
      });
}

Wire::Incoming Wire::tryReadMessage(kj::ArrayPtr<kj::AutoCloseFd> /*fds*/, capnp::ReaderOptions options,
                                    kj::ArrayPtr<capnp::word> /*scratch*/) {
  return next_of_rpc(options).catch_([this](kj::Exception&& error) -> Incoming {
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
