#include "tools/http/server.hpp"

#include <kj/async-io.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <future>
#include <thread>

#include "runtime/logging/log.hpp"
#include "tools/http/connection.hpp"

namespace troupe {
namespace {

// Each has one request under way, so this also bounds what waits in the actors' mailboxes. A listener
// at its limit leaves further clients in the kernel's queue.
constexpr unsigned most_connections = 2048;

class Errors final : public kj::HttpServerErrorHandler, public kj::TaskSet::ErrorHandler {
 public:
  explicit Errors(const Front& front) : front_(front) {}

  kj::Promise<void> handleClientProtocolError(kj::HttpHeaders::ProtocolError error,
                                              kj::HttpService::Response& response) override {
    return send_problem(
        front_, {Fault::Invalid, std::string("not an HTTP request: ") + error.description.cStr()}, response);
  }

  kj::Promise<void> handleApplicationError(kj::Exception exception,
                                           kj::Maybe<kj::HttpService::Response&> response) override {
    if (exception.getType() == kj::Exception::Type::DISCONNECTED) return kj::READY_NOW;
    KJ_IF_MAYBE (unsent, response) {
      return send_problem(
          front_,
          {Fault::Invalid, std::string("cannot read the request: ") + exception.getDescription().cStr()},
          *unsent);
    }
    log_warning(std::string("a reply broke off: ") + exception.getDescription().cStr());
    return kj::READY_NOW;
  }

  // A client that goes away or talks nonsense is its own problem.
  void taskFailed(kj::Exception&& /*exception*/) override {}

 private:
  const Front& front_;
};

// One listening socket and its connections.
class Listener {
 public:
  Listener(Front& front, Errors& errors, kj::Own<kj::ConnectionReceiver> socket, bool local,
           std::atomic<unsigned>& open)
      : front_(front),
        socket_(kj::mv(socket)),
        open_(open),
        server_(front.timer, *front.headers,
                kj::HttpServer::HttpServiceFactory([&front, local](kj::AsyncIoStream& stream) {
                  return serve_connection(front,
                                          local ? std::optional(peer_of(front, stream)) : std::nullopt);
                }),
                {.pipelineTimeout = 60 * kj::SECONDS, .errorHandler = errors}),
        connections_(errors),
        accepting_(accept().eagerlyEvaluate(nullptr)) {}

  kj::Promise<void> drain() {
    accepting_ = nullptr;
    socket_ = nullptr;
    return server_.drain();
  }

 private:
  static Principal peer_of(const Front& front, kj::AsyncIoStream& stream) {
    ucred peer{};
    unsigned size = sizeof peer;
    stream.getsockopt(SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return front.identities.of_user(peer.uid);
  }

  kj::Promise<void> accept() {
    const auto pause = [this] { return front_.timer.afterDelay(50 * kj::MILLISECONDS); };
    const auto take = [this] {
      return socket_->accept().then([this](kj::Own<kj::AsyncIoStream> stream) {
        ++open_;
        connections_.add(server_.listenHttp(kj::mv(stream)).attach(kj::defer([this] { --open_; })));
      });
    };
    // Accepting fails while the process is out of descriptors.
    auto next = open_ >= most_connections
                    ? pause()
                    : kj::evalNow(take).catch_([pause](kj::Exception&& /*error*/) { return pause(); });
    return next.then([this] { return accept(); });
  }

  Front& front_;
  kj::Own<kj::ConnectionReceiver> socket_;
  std::atomic<unsigned>& open_;
  kj::HttpServer server_;
  kj::TaskSet connections_;
  kj::Promise<void> accepting_;
};

}  // namespace

class HttpServer::Loop {
 public:
  Loop(Service& service, Identities identities, Fd unix_socket, Fd tcp_socket) {
    auto started = started_.get_future();
    thread_ = std::jthread([this, &service, identities = std::move(identities), local = unix_socket.release(),
                            tcp = tcp_socket.release()] { run(service, identities, local, tcp); });
    started.wait();
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() noexcept { stop_->fulfill(); }

  [[nodiscard]] unsigned connections() const { return local_ + remote_; }

 private:
  void run(Service& service, const Identities& identities, int unix_socket, int tcp_socket) {
    prctl(PR_SET_NAME, "http");
    auto io = kj::setupAsyncIo();
    Front front(service, identities, io.provider->getTimer());
    Errors errors(front);
    const auto wrap = [&](int fd) {
      return io.lowLevelProvider->wrapListenSocketFd(fd, kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP);
    };
    Listener local(front, errors, wrap(unix_socket), true, local_);
    Listener remote(front, errors, wrap(tcp_socket), false, remote_);
    auto stop = kj::newPromiseAndCrossThreadFulfiller<void>();
    stop_ = kj::mv(stop.fulfiller);
    started_.set_value();
    stop.promise.wait(io.waitScope);
    kj::joinPromises(kj::arr(local.drain(), remote.drain()))
        .exclusiveJoin(front.timer.afterDelay(1 * kj::SECONDS))
        .wait(io.waitScope);
  }

  std::atomic<unsigned> local_ = 0;
  std::atomic<unsigned> remote_ = 0;
  std::promise<void> started_;
  kj::Own<kj::CrossThreadPromiseFulfiller<void>> stop_;
  std::jthread thread_;
};

HttpServer::HttpServer(Service& service, Identities identities, Fd unix_socket, Fd tcp_socket)
    : loop_(std::make_unique<Loop>(service, std::move(identities), std::move(unix_socket),
                                   std::move(tcp_socket))) {}

HttpServer::~HttpServer() = default;

unsigned HttpServer::connections() const { return loop_->connections(); }

}  // namespace troupe
