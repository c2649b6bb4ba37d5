#include "tools/service/administration.hpp"

#include <algorithm>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/tls/tokens.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/audit.hpp"

namespace troupe {

namespace {

void require_cluster(const Service& service, const char* refusal) {
  if (!service.authority) throw Failure(Fault::Conflict, refusal);
}

}  // namespace

Cordon cordon_of(const Service& service, bool closed, bool drain, Duration deadline) {
  Cordon cordon{.closed = closed || drain, .draining = drain};
  if (drain && deadline >= Duration{})
    cordon.deadline = service.clock->now() + std::min<Duration>(deadline, 3650 * 24h);
  return cordon;
}

void cordon_node(Service& service, const NodeName& node, const Cordon& cordon, const Reply<>& done,
                 const Trail& trail) {
  if (!read_node(*service.store->snapshot(), node)) {
    throw Failure(Fault::NotFound,
                  text("there is no node {}; `troupe nodes` lists them", in_quotes(node.value)));
  }
  service.system->cordon(node, cordon, done, trail);
}

void remove_node(Service& service, const NodeName& node, bool force, const Reply<>& done,
                 const Trail& trail) {
  require_cluster(
      service, "local mode's nodes come from its configuration; leave the node out, and run `troupe apply`");
  service.system->expel(node, force,
                        Reply<>([disconnect = service.disconnect, node, done](const Result<>& removed) {
                          if (removed) disconnect(node);
                          done(removed);
                        }),
                        trail);
}

void issue_token(Service& service, const Principal& who, TokenKind kind, const UserName& user,
                 Duration lifetime, const Reply<IssuedToken>& done, Trail trail) {
  if (lifetime <= Duration{} || lifetime > 3650 * 24h) {
    throw Failure(Fault::Invalid, "a token lasts for more than 0s, and 3650d at most");
  }
  const Time now = service.clock->now();
  IssuedToken token{.record = {.id = new_token_id(),
                               .kind = kind,
                               .issuer = who.user,
                               .created_at = now,
                               .expires_at = now + lifetime}};
  if (kind == TokenKind::User) {
    must(check_user(user.value));
    if (principal_named(service, user).superuser) must(authorize(who, Action::HoldKeys));
    token.secret = write_user_token(
        token.record.id, service.authority ? std::optional(service.authority->chain.at(0)) : std::nullopt);
    token.record.user = user;
  } else {
    require_cluster(service, "no agent can join local mode; start a cluster with `troupe controller`");
    if (!authorize(who, Action::HoldKeys)) token.record.kind = TokenKind::JoinWorker;
    token.secret = write_join_token(token.record.id, service.authority.value_or(Credential{}));
  }
  if (trail) {
    trail->subject = token.record.id.value;
    trail->details =
        text("for {}, until {}", kind == TokenKind::User ? user.value : "joining", token.record.expires_at);
  }
  Token stored = token.record;
  stored.digest = fingerprint(token.secret);
  service.system->issue_token(std::move(stored), Reply<>([token, done](const Result<>& issued) {
                                done(issued.map([&] { return token; }));
                              }),
                              std::move(trail));
}

std::vector<Token> list_tokens(Service& service) {
  std::vector<Token> tokens = read_tokens(*service.store->snapshot());
  for (Token& token : tokens) token.digest.clear();
  std::ranges::sort(tokens, {}, &Token::created_at);
  return tokens;
}

void revoke_tokens(Service& service, const TokenId& id, const UserName& user,
                   const Reply<std::vector<Token>>& done, Trail trail) {
  std::vector<Token> tokens = list_tokens(service);
  std::erase_if(tokens, [&](const Token& token) {
    return token.id != id && (user.value.empty() || token.user != user);
  });
  if (tokens.empty()) {
    throw Failure(Fault::NotFound, "there is no such token; `troupe admin tokens` lists them");
  }
  std::vector<TokenId> ids;
  for (Token& token : tokens) {
    ids.push_back(token.id);
    if (trail) {
      trail->details += text("{}{} of {}", ids.size() == 1 ? "" : ", ", token.id,
                             token.kind == TokenKind::User ? token.user.value : "joining");
    }
    token.revoked_at = token.revoked_at.value_or(service.clock->now());
  }
  service.system->revoke_tokens(std::move(ids), Reply<>([tokens, done](const Result<>& revoked) {
                                  done(revoked.map([&] { return tokens; }));
                                }),
                                std::move(trail));
}

void back_up(Service& service, const Principal& who, const std::string& folder, const Reply<>& done,
             const Trail& trail) {
  must(authorize(who, Action::HoldKeys));
  if (!folder.starts_with('/') || folder.find('\0') != std::string::npos) {
    throw Failure(Fault::Invalid, "a backup needs an absolute path");
  }
  record(service, trail);
  service.in_background([&service, folder, done] { done(guarded([&] { service.back_up(folder); })); });
}

void verify(Service& service, const Reply<Verification>& done) {
  service.in_background(
      [&service, done] { done(guarded([&] { return verify_store(*service.store->snapshot()); })); });
}

}  // namespace troupe
