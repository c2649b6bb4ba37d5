#pragma once

#include "runtime/model/identity.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

// Tokens as people hand them over. Each kind also tells its holder which cluster to trust.

TokenId new_token_id();

// troupe_ID_SECRET, and then _FINGERPRINT of the authority's certificate if there is one.
std::string write_user_token(const TokenId& id, const std::optional<Certificate>& authority);

struct UserTokenParts {
  TokenId id;
  std::string authority;
};

UserTokenParts read_user_token(const std::string& token);
std::string authority_fingerprint(const Certificate& authority);

// A key, its certificate for `token-ID`, and the authority's.
std::string write_join_token(const TokenId& id, const Credential& authority);
Result<Credential> read_join_token(std::string_view token);

// The common names of clients' certificates.
inline constexpr std::string_view token_prefix = "token-";
inline constexpr std::string_view member_prefix = "member-";
KeyDigest digest_of(const PublicKey& key);

}  // namespace troupe
