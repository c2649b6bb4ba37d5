#include "runtime/rpc/loop.hpp"

#include <sys/socket.h>

#include "runtime/base/text.hpp"
#include "runtime/posix/accounts.hpp"

namespace troupe {

namespace {

struct Acceptor {
  kj::Timer& timer;
  kj::Own<kj::ConnectionReceiver> socket;
  std::function<void(kj::Own<kj::AsyncIoStream>)> take;
  std::function<bool()> full;

  kj::Promise<void> run() {
    const auto pause = [this] { return timer.afterDelay(50 * kj::MILLISECONDS); };
    const auto accept = [this] {
      return socket->accept().then([this](kj::Own<kj::AsyncIoStream> stream) { take(kj::mv(stream)); });
    };
    // Accepting fails while the process is out of descriptors.
    auto next =
        full() ? pause() : kj::evalNow(accept).catch_([pause](kj::Exception&& /*error*/) { return pause(); });
    // A timer, because only that lets the connections that are already there be read in between.
    return next.then([this] { return timer.afterDelay(0 * kj::NANOSECONDS); }).then([this] { return run(); });
  }
};

}  // namespace

std::string reason_of(const kj::Exception& error) {
  const std::string all = split(to_std(error.getDescription()), '\n').front();
  if (all.find("unexpected eof") != std::string::npos) return "the connection was closed";
  if (all.starts_with("OpenSSL error")) return "TLS: " + all.substr(all.rfind(':') + 1);
  if (const auto given = all.find("; reason = "); given != std::string::npos) {
    return all.substr(0, given) + ": " + all.substr(given + 11);
  }
  if (all.find("Message is too large") != std::string::npos) return "a message is over the limit of its size";
  if (error.getType() == kj::Exception::Type::DISCONNECTED) return "the connection was closed";
  return error.getType() == kj::Exception::Type::OVERLOADED ? "it stayed silent" : all.substr(0, 200);
}

kj::Own<kj::AsyncIoStream> wrap_socket(kj::AsyncIoContext& io, Fd socket) {
  return io.lowLevelProvider->wrapSocketFd(socket.release(), kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP);
}

UserName user_at(kj::AsyncIoStream& stream) {
  ucred peer{};
  unsigned size = sizeof peer;
  stream.getsockopt(SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return user_name(peer.uid);
}

void Bell::ring() {
  const std::scoped_lock lock(mutex_);
  rung_ = true;
  if (waiter_.get() != nullptr) kj::Own(kj::mv(waiter_))->fulfill();
}

kj::Promise<void> Bell::wait() {
  auto pair = kj::newPromiseAndCrossThreadFulfiller<void>();
  const std::scoped_lock lock(mutex_);
  waiter_ = kj::mv(pair.fulfiller);
  if (rung_) kj::Own(kj::mv(waiter_))->fulfill();
  return pair.promise.then([this] {
    const std::scoped_lock held(mutex_);
    rung_ = false;
  });
}

void JobQueue::post(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  jobs_.push_back(std::move(job));
  bell_.ring();
}

void JobQueue::close() {
  // A job that is dropped may answer its Reply, so that happens outside the lock.
  std::vector<std::function<void()>> dropped;
  const std::scoped_lock lock(mutex_);
  dropped.swap(jobs_);
  closed_ = true;
  bell_.ring();
}

kj::Promise<void> JobQueue::run() {
  return bell_.wait().then([this]() -> kj::Promise<void> {
    std::unique_lock lock(mutex_);
    const auto jobs = std::exchange(jobs_, {});
    const bool last = closed_;
    lock.unlock();
    for (const auto& job : jobs) std::ignore = kj::runCatchingExceptions(job);
    return last ? kj::READY_NOW : run();
  });
}

kj::Promise<void> accept_all(kj::AsyncIoContext& io, Fd listener,
                             std::function<void(kj::Own<kj::AsyncIoStream>)> take,
                             std::function<bool()> full) {
  auto acceptor = kj::heap(Acceptor{.timer = io.provider->getTimer(),
                                    .socket = io.lowLevelProvider->wrapListenSocketFd(
                                        listener.release(), kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP),
                                    .take = std::move(take),
                                    .full = std::move(full)});
  return acceptor->run().attach(kj::mv(acceptor)).eagerlyEvaluate(nullptr);
}

}  // namespace troupe
