#include "runtime/remote/dialer.hpp"

#include <kj/async-unix.h>

#include "runtime/base/format.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/rpc/secure.hpp"

namespace troupe {

namespace {

class Answerer final : public schema::Agent::Server {
 public:
  Answerer(kj::AsyncIoContext& io, const Dialer& dialer, Receiver& receiver, const UplinkOptions& options)
      : io_(io), dialer_(dialer), receiver_(receiver), options_(options) {}

 protected:
  kj::Promise<void> deliver(DeliverContext context) override {
    if (const auto frame = context.getParams().getFrame(); frame.size() != 0) {
      receiver_.hand(mapping::get(frame));
    }
    return kj::READY_NOW;
  }

  kj::Promise<void> ping(PingContext /*context*/) override { return kj::READY_NOW; }

  kj::Promise<void> probe(ProbeContext context) override {
    return respond<Findings>(
        context,
        [&](const Reply<Findings>& done) {
          options_.probe(mapping::get(context.getParams().getQuestion()), done);
        },
        [](auto results, const Findings& findings) { mapping::put(results.initFindings(), findings); });
  }

  kj::Promise<void> spawn(SpawnContext context) override {
    const auto ask = [&](const Reply<Fd>& done) {
      const auto params = context.getParams();
      options_.spawn(mapping::get(params.getRun()),
                     must(decode<SessionRequest>(mapping::get(params.getSession()))), done);
    };
    return answer_from<Fd>(ask).then([this, context](Result<Fd> frames) mutable {
      Dialer::Line* line = dialer_.line();
      if (line == nullptr) frames = failure(Fault::Unavailable, "its agent is reconnecting; try again");
      if (!frames) {
        mapping::put(context.getResults().initRefusal(), frames.error());
        return;
      }
      const auto stream = std::make_shared<kj::Own<kj::AsyncIoStream>>(wrap_socket(io_, std::move(*frames)));
      line->calls.add(pump(stream, context.getParams().getOutput()));
      context.getResults().setInput(pipe_into(stream));
    });
  }

 private:
  kj::AsyncIoContext& io_;
  const Dialer& dialer_;
  Receiver& receiver_;
  const UplinkOptions& options_;
};

bool is_final(Fault fault) {
  return fault == Fault::Unauthenticated || fault == Fault::Forbidden || fault == Fault::Conflict ||
         fault == Fault::Invalid;
}

}  // namespace

// Its idea of the present is as old as the loop's last look at the world, which only a timer forces.
kj::Timer& Dialer::timer() {
  kj::Timer& timer = io_.provider->getTimer();
  timer.afterDelay(0 * kj::NANOSECONDS).wait(scope_);
  return timer;
}

template <class T>
T Dialer::wait(kj::Promise<T> promise, Duration most) {
  auto closed =
      closing_.addBranch().then([]() -> kj::Promise<T> { return KJ_EXCEPTION(DISCONNECTED, "closed"); });
  return timer().timeoutAfter(to_kj(most), promise.exclusiveJoin(kj::mv(closed))).wait(scope_);
}

// One connection.
class Dialer::Call {
 public:
  Call(Dialer& dialer, const HostPort& address, kj::TlsContext& tls)
      : stream_(connect(dialer, address, tls)),
        wire_(*stream_, dialer.io_.provider->getTimer(),
              {.frame =
                   [&receiver = dialer.receiver_](std::string frame) {
                     if (!frame.empty()) receiver.hand(std::move(frame));
                   }}),
        network_(wire_, capnp::rpc::twoparty::Side::CLIENT, message_limit(largest_message)),
        rpc_(capnp::makeRpcClient(network_)) {}

  schema::Controller::Client controller() { return bootstrap<schema::Controller>(rpc_); }
  Wire& wire() { return wire_; }
  kj::Promise<void> broken() { return network_.onDisconnect(); }
  [[nodiscard]] const std::string& own_address() const { return own_address_; }

 private:
  kj::Own<kj::AsyncIoStream> connect(Dialer& dialer, const HostPort& address, kj::TlsContext& tls) {
    auto socket = connect_tcp(address, [&](int connecting) {
      using Observer = kj::UnixEventPort::FdObserver;
      Observer observer(dialer.io_.unixEventPort, connecting, Observer::OBSERVE_WRITE);
      return kj::runCatchingExceptions([&] {
               dialer.wait(observer.whenBecomesWritable(), std::clamp<Duration>(dialer.patience_, 1s, 2s));
             }) == nullptr;
    });
    if (!socket) throw Failure(Fault::Unreachable, socket.error().message);
    own_address_ = local_end(socket->get()).host;
    // When a whole cluster returns at once, giving up a place in the controller's queue only wastes work. But
    // a standby may have taken over from one that does not answer, so that gets a look first.
    const bool patient =
        dialer.options_.controllers.size() == 1 || std::exchange(dialer.queued_before_, true);
    return dialer.wait(tls.wrapClient(wrap_socket(dialer.io_, std::move(*socket)), controller_name),
                       dialer.patience_ * (patient ? 4 : 1));
  }

  std::string own_address_;
  kj::Own<kj::AsyncIoStream> stream_;
  Wire wire_;
  capnp::TwoPartyVatNetwork network_;
  capnp::RpcSystem<capnp::rpc::twoparty::VatId> rpc_;
};

Dialer::Dialer(kj::AsyncIoContext& io, kj::WaitScope& scope, UplinkOptions options, Receiver& receiver,
               kj::Promise<void> closed)
    : io_(io),
      scope_(scope),
      options_(std::move(options)),
      receiver_(receiver),
      closing_(closed.then([this] { closed_ = true; }).fork()),
      instance_(SystemRandom().next()) {}

void Dialer::run() {
  for (Duration backoff{}; !closed_;) {
    for (const HostPort& address : options_.controllers) {
      if (!closed_ && !try_controller(address)) return;
    }
    // Short enough to be back well within a lease, and jittered so that a cluster does not return at once.
    backoff = std::exchange(had_session_, false)
                  ? 50ms
                  : std::clamp<Duration>(backoff * 2, 50ms, std::max<Duration>(patience_ / 8, 250ms));
    pause((backoff / 2) + Duration{SystemRandom().below(static_cast<std::uint64_t>(backoff.count() / 2))});
  }
}

void Dialer::pause(Duration time) {
  timer().afterDelay(to_kj(time)).exclusiveJoin(closing_.addBranch()).wait(scope_);
}

// False if there is no point in trying again.
bool Dialer::try_controller(const HostPort& address) {
  Error error;
  try {
    if (options_.token) join(address, *options_.token);
    converse(address);
  } catch (const Failure& thrown) {
    error = thrown.error();
  } catch (const kj::Exception& thrown) {
    error = {Fault::Unreachable, reason_of(thrown)};
    const bool foreign = error.message.find("certificate verify failed") != std::string::npos;
    if (foreign && options_.token) {
      error = {
          Fault::Unauthenticated,
          "the token is not one of this cluster's: the controller's certificate is from another authority"};
    } else if (foreign) {
      error.message = "its certificate is not from the cluster that this machine joined";
    } else if (!options_.token && end_of(options_.own.chain.front()) < wall_time()) {
      error.message += "; this machine's certificate seems to have expired, so join again with --token";
    }
  }
  if (closed_) return false;
  if (!is_final(error.fault)) {
    complain(address, error.message);
    return true;
  }
  // A token that stays in a service's settings expires, and the certificate that it brought goes on.
  if (options_.token && !options_.own.chain.empty()) {
    log_info(text("the token is of no use ({}); going on with the certificate", error.message));
    options_.token.reset();
    return true;
  }
  options_.refused(
      {error.fault, text("the controller at {} refused this agent: {}", address.describe(), error.message)});
  return false;
}

void Dialer::complain(const HostPort& address, const std::string& problem) {
  if (complaints_.size() >= 100 || !complaints_.insert(address.describe() + problem).second) return;
  log_warning(text("no contact with the controller at {}: {}; trying again", address.describe(), problem));
}

void Dialer::join(const HostPort& address, const Credential& token) {
  auto tls = tls_context(token, token.chain.back());
  Call call(*this, address, *tls);
  auto request = call.controller().joinRequest();
  request.setName(mapping::view(options_.name.value));
  request.setPublicKey(mapping::bytes(public_part(options_.own.key).value));
  request.setLoginOnly(options_.login_only);
  request.setPool(mapping::view(options_.pool.value));
  const auto results = accepted(wait<capnp::Response<schema::Controller::JoinResults>>(request.send(), 10s));
  const Credential issued{.key = options_.own.key,
                          .chain = {{mapping::get(results.getCertificate())}, token.chain.back()}};
  // On a full disk, the certificate that it already has will do.
  const auto kept = guarded([&] { options_.keep(issued); });
  if (options_.own.chain.empty()) must(kept);
  options_.own = issued;
  tls_ = nullptr;
  options_.token.reset();
}

void Dialer::converse(const HostPort& address) {
  if (tls_.get() == nullptr) tls_ = tls_context(options_.own, options_.own.chain.back());
  Call call(*this, address, *tls_);
  auto request = call.controller().helloRequest();
  auto hello = request.initHello();
  hello.setName(mapping::view(options_.name.value));
  hello.setOldestVersion(options_.versions.oldest);
  hello.setNewestVersion(options_.versions.newest);
  hello.setInstance(instance_);
  hello.setPool(mapping::view(options_.pool.value));
  hello.setLoginOnly(options_.login_only);
  hello.setCertificateEnds(mapping::micros(end_of(options_.own.chain.front())));
  request.setAgent(kj::heap<Answerer>(io_, *this, receiver_, options_));
  const auto results =
      accepted(wait<capnp::Response<schema::Controller::HelloResults>>(request.send(), patience_ + 2s));

  patience_ = std::clamp<Duration>(Duration{results.getWelcome().getPatience()}, 1s, 10s);
  Uptime renew_at = boot_time() + Duration{results.getWelcome().getRenewAfter()};
  had_session_ = true;
  queued_before_ = false;
  complaints_.clear();
  options_.connected(address, call.own_address());
  Line line{.session = results.getSession(), .frames = {call.wire(), results.getWelcome().getVersion()}};
  line_ = &line;
  const Lifetime seated = on_drop([this] { line_ = nullptr; });
  receiver_.hand("");
  for (;;) {
    if (boot_time() >= renew_at) renew_at = boot_time() + renew(line.session);
    const Duration rest = std::min(patience_ / 4, renew_at - boot_time());
    const auto broke = []() -> kj::Promise<void> { return KJ_EXCEPTION(DISCONNECTED, "closed"); };
    wait(io_.provider->getTimer().afterDelay(to_kj(rest)).exclusiveJoin(call.broken().then(broke)), 1h);
    const bool in_touch = !line.frames.by_calls() && !options_.login_only &&
                          call.wire().heard_ago() < to_kj(patience_ / 2) &&
                          call.wire().spoke_ago() < to_kj(patience_);
    if (!in_touch) wait(line.session.pingRequest().send().ignoreResult(), patience_);
  }
}

// Returns when to do so again.
Duration Dialer::renew(schema::Session::Client& session) {
  auto request = session.renewRequest();
  request.setPublicKey(mapping::bytes(public_part(options_.own.key).value));
  const auto results =
      accepted(wait<capnp::Response<schema::Session::RenewResults>>(request.send(), patience_));
  options_.own.chain.front() = {mapping::get(results.getCertificate())};
  tls_ = nullptr;
  const auto kept = guarded([&] { options_.keep(options_.own); });
  if (!kept) log_warning("cannot keep the renewed certificate: " + kept.error().message);
  return std::clamp<Duration>(Duration{results.getRenewAfter()}, 100ms, kept ? Duration::max() / 2 : 10min);
}

}  // namespace troupe
