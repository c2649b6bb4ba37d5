#include "tools/admin/admin_server.hpp"

#include <capnp/compat/websocket-rpc.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/rpc/calls.hpp"
#include "tools/service/administration.hpp"
#include "tools/service/audit.hpp"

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
  AdminServer(Service& service, std::function<Principal()> identify, std::string origin)
      : service_(service), identify_(std::move(identify)), origin_(std::move(origin)) {}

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
      const Cordon cordon =
          cordon_of(service_, params.getClosed(), params.getDrain(), Duration{params.getDeadline()});
      const NodeName node{get(params.getNode())};
      const std::string closing = cordon.deadline ? text("drain by {}", *cordon.deadline) : "close";
      change("cordonNode", node.value, cordon.closed ? closing : "open", done,
             [&](const Principal& /*who*/, const Reply<>& reply, const Trail& trail) {
               cordon_node(service_, node, cordon, reply, trail);
             });
    };
    return respond<void>(context, ask, nothing);
  }

  kj::Promise<void> remove(RemoveContext context) override {
    const auto ask = [&](const Reply<>& done) {
      const NodeName node{get(context.getParams().getNode())};
      const bool force = context.getParams().getForce();
      change("removeNode", node.value, force ? "by force" : "", done,
             [&](const Principal& /*who*/, const Reply<>& reply, const Trail& trail) {
               remove_node(service_, node, force, reply, trail);
             });
    };
    return respond<void>(context, ask, nothing);
  }

  kj::Promise<void> issueToken(IssueTokenContext context) override {
    const auto ask = [&](const Reply<IssuedToken>& done) {
      const auto params = context.getParams();
      const auto kind = mapping::from_wire<TokenKind>(params.getKind());
      const UserName user{get(params.getUser())};
      change(kind == TokenKind::User ? "addToken" : "addJoinToken", user.value, "", done,
             [&](const Principal& who, const Reply<IssuedToken>& reply, const Trail& trail) {
               issue_token(service_, who, kind, user, Duration{params.getLifetime()}, reply, trail);
             });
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
      const TokenId id{get(context.getParams().getId())};
      const UserName user{get(context.getParams().getUser())};
      change("revokeToken", user.value, "", done,
             [&](const Principal& /*who*/, const Reply<Tokens>& reply, const Trail& trail) {
               revoke_tokens(service_, id, user, reply, trail);
             });
    };
    return respond<Tokens>(context, ask, fill_tokens);
  }

  kj::Promise<void> backup(BackupContext context) override {
    const auto ask = [&](const Reply<>& done) {
      const std::string folder = get(context.getParams().getFolder());
      change("takeBackup", folder, "", done,
             [&](const Principal& who, const Reply<>& reply, const Trail& trail) {
               back_up(service_, who, folder, reply, trail);
             });
    };
    return respond<void>(context, ask, nothing);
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
  void admit() { must(authorize(identify_(), Action::Administer)); }

  // Under the name of the route that does the same.
  template <class T, class Work>
  void change(const char* action, const std::string& subject, const std::string& details,
              const Reply<T>& done, const Work& work) {
    const Principal who = identify_();
    AuditEntry entry = entry_for(service_, who.user, origin_, action, subject);
    entry.details = details;
    const Reply<T> reply = audited(service_, entry, done);
    const auto begun = guarded([&] {
      must(authorize(who, Action::Administer));
      work(who, reply, entry);
    });
    if (!begun) reply(failure(begun.error()));
  }

  Service& service_;
  std::function<Principal()> identify_;
  std::string origin_;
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

kj::Promise<void> serve_admin(Service& service, std::function<Principal()> identify, std::string origin,
                              kj::Own<kj::WebSocket> socket) {
  auto session = kj::heap<AdminSession>(
      kj::mv(socket), kj::heap<AdminServer>(service, std::move(identify), std::move(origin)));
  return session->network.onDisconnect().attach(kj::mv(session));
}

}  // namespace troupe
