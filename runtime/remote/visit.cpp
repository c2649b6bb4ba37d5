#include "runtime/remote/visit.hpp"

#include <sys/socket.h>

#include <array>

#include "runtime/base/format.hpp"
#include "runtime/formats/forms.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/tokens.hpp"

namespace troupe {

namespace {

using mapping::get;

Duration time_to_renew(Time ends, const ClusterSettings& settings) {
  const Duration lifetime = settings.certificate_lifetime;
  return std::clamp(ends - wall_time() - (lifetime * 2 / 3), Duration{}, lifetime / 3);
}

Certificate certify(const Doorman& doorman, const PublicKey& key) {
  return issue(doorman.authority, {.key = key,
                                   .name = std::string(member_prefix) + digest_of(key).value,
                                   .ends = wall_time() + doorman.config()->certificate_lifetime});
}

class Session final : public schema::Session::Server {
 public:
  Session(Lobby& lobby, SharedVisit visit, Member member)
      : lobby_(lobby), visit_(std::move(visit)), member_(std::move(member)) {}

 protected:
  kj::Promise<void> deliver(DeliverContext context) override {
    lobby_.take_frame(*visit_, get(context.getParams().getFrame()));
    return kj::READY_NOW;
  }

  kj::Promise<void> ping(PingContext /*context*/) override {
    visit_->deadline = lobby_.timer().now() + longest_pause;
    return kj::READY_NOW;
  }

  kj::Promise<void> renew(RenewContext context) override {
    const auto ask = [&](const Reply<Certificate>& done) {
      const PublicKey key{get(context.getParams().getPublicKey())};
      require(digest_of(key) == member_.key, "a certificate is renewed for the same key");
      done(certify(lobby_.doorman, key));
    };
    return respond<Certificate>(
        context, ask, [config = lobby_.doorman.config()](auto results, const Certificate& certificate) {
          results.setCertificate(mapping::bytes(certificate.value));
          results.setRenewAfter(time_to_renew(end_of(certificate), *config).count());
        });
  }

  kj::Promise<void> ship(ShipContext context) override {
    using Receipts = std::vector<LogReceipt>;
    const auto ask = [&](const Reply<Receipts>& done) {
      require(!std::exchange(visit_->shipping, true), "logs are shipped one call at a time");
      lobby_.doorman.store_logs(member_.name, mapping::get_each(context.getParams().getParcels(), get_parcel),
                                done);
    };
    const auto fill = [](auto results, const Receipts& receipts) {
      mapping::put_each(results.initReceipts(mapping::count(receipts)), receipts,
                        [](schema::LogReceipt::Builder each, const LogReceipt& receipt) {
                          each.setSize(receipt.size);
                          each.setUnwanted(receipt.unwanted);
                        });
    };
    return respond<Receipts>(context, ask, fill).then([visit = visit_] { visit->shipping = false; });
  }

  kj::Promise<void> fetch(FetchContext context) override {
    const auto ask = [&](const Reply<std::string>& done) {
      require(!member_.login_only, "a login machine has no runs");
      const auto params = context.getParams();
      lobby_.doorman.supply(member_.name,
                            {.run = get(params.getRun()),
                             .kind = params.getUpload() ? Fetch::Kind::Upload : Fetch::Kind::Secrets,
                             .offset = params.getOffset()},
                            done);
    };
    return respond<std::string>(context, ask, [](auto results, const std::string& bytes) {
      results.setBytes(mapping::bytes(bytes));
    });
  }

  kj::Promise<void> tunnel(TunnelContext context) override {
    const auto ask = [&](const Reply<>& done) {
      require(member_.login_only, "only a login machine speaks for users");
      std::array<int, 2> ends{};
      must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0
               ? Result<>{}
               : system_failure("cannot open a tunnel"));
      const auto stream = std::make_shared<kj::Own<kj::AsyncIoStream>>(wrap_socket(lobby_.io, Fd(ends[0])));
      lobby_.doorman.serve(Fd(ends[1]), {get(context.getParams().getUser())});
      visit_->tunnels->add(pump(stream, context.getParams().getReplies()));
      context.getResults().setRequests(pipe_into(stream));
      done({});
    };
    return respond<void>(context, ask, [](auto /*results*/) {});
  }

 private:
  [[nodiscard]] bool current() const { return visit_->open; }

  void require(bool allowed, const char* refusal) const {
    if (!current()) throw Failure(Fault::Unavailable, "the session has ended");
    if (!allowed) throw Failure(Fault::Invalid, refusal);
  }

  Lobby& lobby_;
  SharedVisit visit_;
  Member member_;
};

class Reception final : public schema::Controller::Server {
 public:
  Reception(Lobby& lobby, SharedVisit visit)
      : lobby_(lobby), doorman_(lobby.doorman), visit_(std::move(visit)) {}

 protected:
  kj::Promise<void> join(JoinContext context) override {
    const auto params = context.getParams();
    const PublicKey key{get(params.getPublicKey())};
    const auto certificate = std::make_shared<Certificate>();
    const auto ask = [&](const Reply<>& done) {
      const TokenId token{shown(token_prefix)};
      const NodeName name{get(params.getName())};
      must(check_identifier(name.value));
      *certificate = certify(doorman_, key);
      doorman_.join({.token = token,
                     .name = name,
                     .key = digest_of(key),
                     .login_only = params.getLoginOnly(),
                     .origin = visit_->address},
                    {get(params.getPool())}, done);
    };
    return logged(context, respond<void>(context, ask, [certificate](auto results) {
                    results.setCertificate(mapping::bytes(certificate->value));
                  }));
  }

  kj::Promise<void> hello(HelloContext context) override {
    const auto hello = context.getParams().getHello();
    const auto checked = guarded([&] {
      const KeyDigest key{shown(member_prefix)};
      return check(hello, key);
    });
    if (!checked) return refuse(context, checked.error());
    const auto rival = lobby_.present.find(checked->name);
    const bool twin = rival != lobby_.present.end() && rival->second->instance != hello.getInstance();
    // The other may be this very agent before a restart, whose connection has not been seen to break.
    kj::Promise<bool> answers =
        twin ? lobby_.timer()
                   .timeoutAfter(2 * kj::SECONDS, rival->second->agent.pingRequest().send().ignoreResult())
                   .then([] { return true; }, [](kj::Exception&& /*error*/) { return false; })
             : kj::Promise<bool>(false);
    return answers.then([this, context, key = checked->key,
                         address = twin ? rival->second->address : ""](bool alive) mutable {
      // Again, since it may have been removed meanwhile.
      const auto member = guarded([&] { return check(context.getParams().getHello(), key); });
      if (!member) return refuse(context, member.error());
      if (alive) {
        return refuse(context, {Fault::Conflict, text("another agent, at {}, is already running as {}; each "
                                                      "machine needs a home and a --name of its own",
                                                      address, member->name)});
      }
      if (visit_->open) seat(context, *member);
      return kj::Promise<void>(kj::READY_NOW);
    });
  }

 private:
  // What follows the prefix in the certificate's name. A connection gets one try.
  std::string shown(std::string_view prefix) {
    if (std::exchange(called_, true) || !visit_->common_name.starts_with(prefix)) {
      throw Failure(Fault::Unauthenticated, "its certificate is not good for this call");
    }
    return visit_->common_name.substr(prefix.size());
  }

  [[nodiscard]] std::optional<std::uint16_t> version_for(schema::Hello::Reader hello) const {
    return agree({.oldest = hello.getOldestVersion(), .newest = hello.getNewestVersion()}, doorman_.versions);
  }

  [[nodiscard]] Member check(schema::Hello::Reader hello, const KeyDigest& key) const {
    const NodeName name{get(hello.getName())};
    must(check_identifier(name.value));
    Member member = doorman_.check(name, key, {get(hello.getPool())});
    if (member.login_only != hello.getLoginOnly()) {
      throw Failure(Fault::Conflict,
                    text("{} joined {} --login-only; start it the same way, or remove it and join again",
                         name, member.login_only ? "with" : "without"));
    }
    if (!version_for(hello)) {
      throw Failure(Fault::Unavailable, text("{} speaks versions {} to {} of the protocol, and the "
                                             "controller {} to {}; upgrade the older one",
                                             name, hello.getOldestVersion(), hello.getNewestVersion(),
                                             doorman_.versions.oldest, doorman_.versions.newest));
    }
    return member;
  }

  void seat(HelloContext context, const Member& member) {
    const auto hello = context.getParams().getHello();
    visit_->member = member;
    visit_->instance = hello.getInstance();
    visit_->agent = context.getParams().getAgent();
    visit_->frames = kj::heap<FrameSender>(*visit_->wire, version_for(hello).value_or(0));
    visit_->deadline = lobby_.timer().now() + longest_pause;
    if (const SharedVisit before = std::exchange(lobby_.present[member.name], visit_)) {
      before->open = false;
      before->hang_up->fulfill();
    }
    if (!member.login_only) doorman_.welcome(member.name);
    log_info(text("{} has connected from {}", member.name, visit_->address));
    const SharedConfig config = doorman_.config();
    auto welcome = context.getResults().initWelcome();
    welcome.setVersion(version_for(hello).value_or(0));
    welcome.setPatience(config->patience().count());
    welcome.setRenewAfter(time_to_renew(mapping::time_at(hello.getCertificateEnds()), *config).count());
    context.getResults().setSession(kj::heap<Session>(lobby_, visit_, member));
  }

  kj::Promise<void> refuse(HelloContext context, const Error& error) {
    mapping::put(context.getResults().initRefusal(), error);
    return logged(context, kj::READY_NOW);
  }

  template <class Context>
  [[nodiscard]] kj::Promise<void> logged(Context context, kj::Promise<void> call) const {
    return call.then([context, address = visit_->address]() mutable {
      if (context.getResults().hasRefusal()) {
        log_refusal(text("refused an agent at {}: {}", address,
                         get(context.getResults().getRefusal().asReader()).message));
      }
    });
  }

  Lobby& lobby_;
  const Doorman& doorman_;
  SharedVisit visit_;
  bool called_ = false;
};

}  // namespace

void Lobby::take_frame(Visit& from, std::string frame) const {
  if (!from.open || !from.member || from.member->login_only || frame.empty()) return;
  from.deadline = timer().now() + longest_pause;
  deliver(from.member->name, std::move(frame));
  // It spares the agent a ping, which is three messages.
  if (!from.frames->by_calls() && from.wire->spoke_ago() > to_kj(doorman.config()->patience() / 4)) {
    from.wire->send_frame("");
  }
}

schema::Controller::Client reception(Lobby& lobby, SharedVisit visit) {
  return kj::heap<Reception>(lobby, std::move(visit));
}

}  // namespace troupe
