#pragma once

#include "persistence/records/verification.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// What `troupe admin` asks for. The caller has authorized it, and each may also throw Failure.

// probes.cpp
void probe(Service& service, const Question& question, const Reply<Findings>& done);

// administration.cpp
void cordon_node(Service& service, const NodeName& node, const Cordon& cordon, const Reply<>& done,
                 const Trail& trail = {});
// A negative deadline lets the node's work run to its end.
Cordon cordon_of(const Service& service, bool closed, bool drain, Duration deadline);
void remove_node(Service& service, const NodeName& node, bool force, const Reply<>& done, const Trail& trail);

struct IssuedToken {
  std::string secret;
  Token record;
};

void issue_token(Service& service, const Principal& who, TokenKind kind, const UserName& user,
                 Duration lifetime, const Reply<IssuedToken>& done, Trail trail);
// The one with this id, or else all of this user's.
void revoke_tokens(Service& service, const TokenId& id, const UserName& user,
                   const Reply<std::vector<Token>>& done, Trail trail);
// Without their digests.
std::vector<Token> list_tokens(Service& service);

void back_up(Service& service, const Principal& who, const std::string& folder, const Reply<>& done,
             const Trail& trail);
void verify(Service& service, const Reply<Verification>& done);

}  // namespace troupe
