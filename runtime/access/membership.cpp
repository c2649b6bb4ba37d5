#include "runtime/access/membership.hpp"

#include "runtime/base/format.hpp"

namespace troupe {

Result<> check_token(const std::optional<Token>& token, Time now) {
  const auto refuse = [](const std::string& problem) {
    return failure(Fault::Unauthenticated, problem + "; ask an administrator for a new one");
  };
  if (!token) return refuse("the token is not one of this cluster's");
  if (token->revoked_at) return refuse("the token was revoked");
  if (now >= token->expires_at) return refuse(text("the token expired at {}", token->expires_at));
  return {};
}

Result<Member> admit_member(const Application& application, const std::optional<Token>& token,
                            const std::optional<Member>& known, Time now) {
  const auto offered = token && token->kind != TokenKind::User ? token : std::nullopt;
  if (const auto valid = check_token(offered, now); !valid) return failure(valid.error());
  const Token granted = offered.value_or(Token{});
  const NodeName& name = application.name;
  if (application.login_only && granted.kind != TokenKind::Join) {
    return failure(Fault::Unauthenticated,
                   "a login machine speaks for every user, so its join token must come from root or the "
                   "controller's user");
  }
  if (known && !known->departed && known->removed_at >= granted.created_at) {
    return failure(
        Fault::Unauthenticated,
        text("{} was removed after this token was made; ask an administrator for a new one", name));
  }
  if (known && !known->removed_at) {
    if (known->key == application.key && known->login_only == application.login_only) return *known;
    return failure(Fault::Conflict, text("another agent has already joined as {0}; choose another --name, or "
                                         "first run `troupe admin remove {0}`",
                                         name));
  }
  return Member{.name = name,
                .key = application.key,
                .login_only = application.login_only,
                .joined_at = now,
                .rejoined = known.has_value()};
}

Result<> check_member(const std::optional<Member>& known, const NodeName& name, const KeyDigest& key) {
  if (!known) {
    return failure(Fault::Unauthenticated,
                   text("the controller does not know {}; join again with --token", name));
  }
  if (known->removed_at || known->key != key) {
    return failure(
        Fault::Forbidden,
        text("this machine was removed from the cluster as {}; join again with a new --token", name));
  }
  return {};
}

}  // namespace troupe
