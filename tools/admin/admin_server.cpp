#include "tools/admin/admin_server.hpp"

#include <capnp/compat/websocket-rpc.h>

#include "runtime/base/format.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/rpc/calls.hpp"
#include "tools/service/administration.hpp"

namespace troupe {

namespace {

using mapping::get;
using Tokens = std::vector<Token>;

constexpr auto nothing = [](auto /*results*/) {};
constexpr auto fill_tokens = [](auto results, const Tokens& tokens) {
  mapping::put_each(results.initTokens(mapping::count(tokens)), tokens,
                    [](schema::Token::Builder each, const Token& token) { mapping::put(each, token); });
};

class AdminServer final : public schema::Admin::Server {
 public:
  AdminServer(Service& service, std::function<Principal()> identify)
      : service_(service), identify_(std::move(identify)) {}

 protected:
  kj::Promise<void> probe(ProbeContext context) override {
    const auto ask = [&](const Reply<Findings>& done) {
      admit();
      troupe::probe(service_, get(context.getParams().getQuestion()), done);
    };
    return respond<Findings>(context, ask, [](auto results, const Findings& findings) {
      mapping::put(results.initFindings(), findings);
    });
  }

  kj::Promise<void> cordon(CordonContext context) override {
    const auto ask = [&](const Reply<>& done) {
      const auto params = context.getParams();
      Cordon cordon{.closed = params.getClosed() || params.getDrain(), .draining = params.getDrain()};
      if (cordon.draining && params.getDeadline() >= 0) {
        cordon.deadline =
            service_.clock->now() + std::min<Duration>(Duration{params.getDeadline()}, 3650 * 24h);
      }
      const NodeName node{get(params.getNode())};
      admit(text("{} node {}", cordon.closed ? "close" : "open", node));
      cordon_node(service_, node, cordon, done);
    };
    return respond<void>(context, ask, nothing);
  }

  kj::Promise<void> remove(RemoveContext context) override {
    const auto ask = [&](const Reply<>& done) {
      const NodeName node{get(context.getParams().getNode())};
      admit(text("remove node {}", node));
      remove_node(service_, node, context.getParams().getForce(), done);
    };
    return respond<void>(context, ask, nothing);
  }

  kj::Promise<void> issueToken(IssueTokenContext context) override {
    const auto ask = [&](const Reply<IssuedToken>& done) {
      const auto params = context.getParams();
      issue_token(service_, admit("issue a token"), mapping::from_wire<TokenKind>(params.getKind()),
                  {get(params.getUser())}, Duration{params.getLifetime()}, done);
    };
    return respond<IssuedToken>(context, ask, [](auto results, const IssuedToken& token) {
      results.setToken(mapping::view(token.secret));
      mapping::put(results.initRecord(), token.record);
    });
  }

  kj::Promise<void> listTokens(ListTokensContext context) override {
    const auto ask = [&](const Reply<Tokens>& done) {
      admit();
      done(list_tokens(service_));
    };
    return respond<Tokens>(context, ask, fill_tokens);
  }

  kj::Promise<void> revokeTokens(RevokeTokensContext context) override {
    const auto ask = [&](const Reply<Tokens>& done) {
      admit("revoke tokens");
      revoke_tokens(service_, {get(context.getParams().getId())}, {get(context.getParams().getUser())}, done);
    };
    return respond<Tokens>(context, ask, fill_tokens);
  }

  kj::Promise<void> backup(BackupContext context) override {
    return respond<void>(
        context,
        [&](const Reply<>& done) {
          back_up(service_, admit("take a backup"), get(context.getParams().getFolder()), done);
        },
        nothing);
  }

  kj::Promise<void> verify(VerifyContext context) override {
    const auto ask = [&](const Reply<Verification>& done) {
      admit();
      troupe::verify(service_, done);
    };
    return respond<Verification>(context, ask, [](auto results, const Verification& found) {
      results.setTasks(found.tasks);
      mapping::put(results.initProblems(mapping::count(found.problems)), found.problems);
    });
  }

 private:
  // A call that changes something is logged.
  Principal admit(const std::string& change = "") {
    Principal who = identify_();
    must(authorize(who, Action::Administer));
    if (!change.empty()) log_info(text("{} asks to {}", who.user, change));
    return who;
  }

  Service& service_;
  std::function<Principal()> identify_;
};

struct AdminSession {
  AdminSession(kj::Own<kj::WebSocket> accepted, kj::Own<AdminServer> server)
      : socket(kj::mv(accepted)),
        stream(*socket),
        network(stream, capnp::rpc::twoparty::Side::SERVER, message_limit(one_mebibyte)),
        rpc(capnp::makeRpcServer(network, schema::Admin::Client(kj::mv(server)))) {}

  kj::Own<kj::WebSocket> socket;
  capnp::WebSocketMessageStream stream;
  capnp::TwoPartyVatNetwork network;
  capnp::RpcSystem<capnp::rpc::twoparty::VatId> rpc;
};

}  // namespace

kj::Promise<void> serve_admin(Service& service, std::function<Principal()> identify,
                              kj::Own<kj::WebSocket> socket) {
  auto session = kj::heap<AdminSession>(kj::mv(socket), kj::heap<AdminServer>(service, std::move(identify)));
  return session->network.onDisconnect().attach(kj::mv(session));
}

}  // namespace troupe
