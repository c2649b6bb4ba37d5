#include "tools/http/server.hpp"

#include <kj/async-io.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <future>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/rpc/loop.hpp"
#include "runtime/rpc/secure.hpp"
#include "tools/http/connection.hpp"

namespace troupe {
namespace {

// Each has one request under way, so this also bounds what waits in the actors' mailboxes. A listener
// at its limit leaves further clients in the kernel's queue.
constexpr unsigned most_connections = 4096;
// So many past a caller's limit are told of it, and any more are closed at once.
constexpr unsigned most_refused = 64;

class Errors final : public kj::HttpServerErrorHandler {
 public:
  explicit Errors(const Front& front) : front_(front) {}

  kj::Promise<void> handleClientProtocolError(kj::HttpHeaders::ProtocolError error,
                                              kj::HttpService::Response& response) override {
    return front_.send_problem(
        {Fault::Invalid, std::string("not an HTTP request: ") + error.description.cStr()}, response);
  }

  kj::Promise<void> handleApplicationError(kj::Exception exception,
                                           kj::Maybe<kj::HttpService::Response&> response) override {
    if (exception.getType() == kj::Exception::Type::DISCONNECTED) return kj::READY_NOW;
    KJ_IF_MAYBE (unsent, response) {
      return front_.send_problem(
          {Fault::Invalid, std::string("cannot read the request: ") + exception.getDescription().cStr()},
          *unsent);
    }
    log_warning(std::string("a reply broke off: ") + exception.getDescription().cStr());
    return kj::READY_NOW;
  }

 private:
  const Front& front_;
};

// The connections of one kind of socket.
class Hall {
 public:
  Hall(Front& front, Errors& errors, std::atomic<unsigned>& open)
      : open_(open),
        server_(front.timer, *front.headers,
                kj::HttpServer::HttpServiceFactory([this, &front](kj::AsyncIoStream& /*stream*/) {
                  return serve_connection(front, arriving_);
                }),
                {.pipelineTimeout = 60 * kj::SECONDS, .errorHandler = errors}) {}

  [[nodiscard]] bool full() const { return open_ >= most_connections; }

  void serve(kj::Promise<kj::Own<kj::AsyncIoStream>> stream, Caller caller) {
    const std::string key = caller.user ? caller.user->value : caller.origin;
    unsigned& own = of_callers_[key];
    if (own >= most_connections_of_caller + most_refused) return;
    caller.one_too_many = ++own > most_connections_of_caller;
    ++open_;
    auto listen = [this, caller = std::move(caller)](kj::Own<kj::AsyncIoStream> ready) {
      arriving_ = caller;
      return server_.listenHttp(kj::mv(ready));
    };
    connections_.add(stream.then(kj::mv(listen)).attach(kj::defer([this, key] {
      --open_;
      if (--of_callers_[key] == 0) of_callers_.erase(key);
    })));
  }

  kj::Promise<void> drain() { return server_.drain(); }

 private:
  std::atomic<unsigned>& open_;
  std::map<std::string, unsigned> of_callers_;
  Caller arriving_;  // The server makes a connection's service within `listenHttp`.
  kj::HttpServer server_;
  QuietTasks connections_;
};

}  // namespace

class HttpServer::Loop {
 public:
  Loop(Service& service, HttpSockets sockets)
      : thread_(
            [this, &service, sockets = std::move(sockets)]() mutable { run(service, std::move(sockets)); }) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() noexcept { jobs_.close(); }

  void adopt(Fd connection, UserName user) {
    jobs_.post([this, connection = std::make_shared<Fd>(std::move(connection)), user = std::move(user)] {
      adopt_(std::move(*connection), user);
    });
  }

  [[nodiscard]] unsigned connections() const { return local_ + remote_; }

 private:
  void run(Service& service, HttpSockets sockets) {
    prctl(PR_SET_NAME, "http");
    auto io = kj::setupAsyncIo();
    kj::Own<kj::TlsContext> tls =
        sockets.tls ? tls_context(*sockets.tls, std::nullopt) : kj::Own<kj::TlsContext>();
    Front front(service, io);
    Errors errors(front);
    Hall local(front, errors, local_);
    Hall remote(front, errors, remote_);
    adopt_ = [&](Fd connection, const UserName& user) {
      if (!local.full())
        local.serve(wrap_socket(io, std::move(connection)), {.user = user, .origin = "a login machine"});
    };
    const auto take_local = [&](kj::Own<kj::AsyncIoStream> stream) {
      const UserName user = user_at(*stream);
      local.serve(kj::mv(stream), {.user = user, .origin = "the socket"});
    };
    const auto take_remote = [&](kj::Own<kj::AsyncIoStream> stream) {
      const std::string origin = remote_end(stream->getFd().orDefault(-1)).host;
      if (tls.get() == nullptr) {
        remote.serve(kj::mv(stream), {.origin = origin});
      } else {
        auto refused = [address = origin](kj::Exception&& error) -> kj::Promise<kj::Own<kj::AsyncIoStream>> {
          if (error.getType() != kj::Exception::Type::DISCONNECTED) {
            log_refusal(text("refused a connection to the API from {}: {}", address, reason_of(error)));
          }
          return kj::mv(error);
        };
        auto handshake = kj::evalNow([&] { return tls->wrapServer(kj::mv(stream)); });
        remote.serve(front.timer.timeoutAfter(5 * kj::SECONDS, kj::mv(handshake)).catch_(kj::mv(refused)),
                     {.origin = origin, .secure = true});
      }
    };
    {
      const auto locals = accept_all(io, std::move(sockets.local), take_local, [&] { return local.full(); });
      const auto remotes = accept_all(io, std::move(sockets.tcp), take_remote, [&] { return remote.full(); });
      jobs_.run().wait(io.waitScope);
    }
    kj::joinPromises(kj::arr(local.drain(), remote.drain()))
        .exclusiveJoin(front.timer.afterDelay(1 * kj::SECONDS))
        .wait(io.waitScope);
  }

  std::atomic<unsigned> local_ = 0;
  std::atomic<unsigned> remote_ = 0;
  JobQueue jobs_;
  std::function<void(Fd, const UserName&)> adopt_;
  std::jthread thread_;
};

HttpServer::HttpServer(Service& service, HttpSockets sockets)
    : loop_(std::make_unique<Loop>(service, std::move(sockets))) {}
HttpServer::~HttpServer() = default;

void HttpServer::adopt(Fd connection, UserName user) { loop_->adopt(std::move(connection), std::move(user)); }
unsigned HttpServer::connections() const { return loop_->connections(); }

}  // namespace troupe
