#pragma once

#include <optional>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

using TokenId = Strong<struct TokenTag, std::string>;
using KeyDigest = Strong<struct KeyTag, std::string>;  // Of a machine's public key.

enum class TokenKind : std::uint8_t { User, Join, JoinWorker };
constexpr auto names(TokenKind /*tag*/) { return name_list("user", "join", "joinWorker"); }

// All that is kept of a token: nothing in it lets anyone in.
struct Token {
  TokenId id;
  TokenKind kind = TokenKind::User;
  UserName user;       // Whom it stands for.
  std::string digest;  // Of a user's token. A join token is proved by its key.
  UserName issuer;
  Time created_at;
  Time expires_at;
  std::optional<Time> revoked_at;

  friend bool operator==(const Token&, const Token&) = default;
};

// A machine that has joined. A name belongs to one key until it is removed.
struct Member {
  NodeName name;
  KeyDigest key;
  bool login_only = false;
  Time joined_at;
  std::optional<Time> removed_at;
  bool rejoined = false;  // Whatever still runs there was given up when it was removed.
  bool departed = false;  // It left by itself, so its join token may be used again.

  friend bool operator==(const Member&, const Member&) = default;
};

}  // namespace troupe
