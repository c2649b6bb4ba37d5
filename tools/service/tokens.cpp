#include "runtime/base/format.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/administration.hpp"
#include "tools/service/team.hpp"

namespace troupe {
namespace {

constexpr std::ptrdiff_t most_tokens = 100;

Reply<IssuedToken> showing_secret(const Reply<Answer>& done) {
  return Reply<IssuedToken>([done](const Result<IssuedToken>& issued) {
    done(issued.map([](const IssuedToken& token) {
      TokenView view = view_of(token.record);
      view.token = token.secret;
      return Answer{.json = to_value(view)};
    }));
  });
}

// One for joining has no user, and so is an administrator's alone.
std::vector<Token> tokens_for(Service& service, const Principal& who) {
  std::vector<Token> tokens = list_tokens(service);
  std::erase_if(tokens, [&](const Token& token) { return !authorize(who, Action::KeepTokens, token.user); });
  return tokens;
}

}  // namespace

void get_tokens(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<TokenQuery>(call.query);
  const UserName user = query.user.value_or(call.who.user);
  must(authorize(call.who, call.action, user));
  Value views = Value::list();
  for (const Token& token : tokens_for(service, call.who)) {
    if (query.all || token.user == user) views.items.push_back(to_value(view_of(token)));
  }
  done(Answer{.json = std::move(views)});
}

void post_token(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto request = from_value<TokenRequest>(call.body);
  const UserName user = request.user.value_or(call.who.user);
  must(authorize(call.who, call.action, user));
  const Time now = service.clock->now();
  // Or a token that was lent for a day would be good for ever.
  const Duration longest = call.who.administrator ? Duration::max() : call.who.until - now;
  if (request.expires > longest) {
    throw Failure(Fault::Forbidden, text("a token cannot outlast the one that makes it, which ends at {}; "
                                         "make it on a login machine, or ask an administrator",
                                         call.who.until));
  }
  const auto valid = [&](const Token& token) {
    return token.user == user && !token.revoked_at && token.expires_at > now;
  };
  if (std::ranges::count_if(list_tokens(service), valid) >= most_tokens) {
    throw Failure(Fault::Conflict, text("{} is at the limit of {} tokens; revoke one", user, most_tokens));
  }
  issue_token(service, call.who, TokenKind::User, user,
              request.expires.value_or(std::min<Duration>(90 * 24h, longest - 1s)), showing_secret(done),
              call.trail);
}

void post_join_token(Service& service, const Call& call, const Reply<Answer>& done) {
  issue_token(service, call.who, TokenKind::Join, {},
              from_value<TokenRequest>(call.body).expires.value_or(24h), showing_secret(done), call.trail);
}

void delete_token(Service& service, const Call& call, const Reply<Answer>& done) {
  if (std::ranges::count(tokens_for(service, call.who), TokenId{call.subject}, &Token::id) == 0) {
    throw Failure(Fault::NotFound, "there is no token of that id; `troupe token ls` lists yours");
  }
  const auto answer = [done](const Result<std::vector<Token>>& revoked) {
    done(revoked.map(
        [](const std::vector<Token>& tokens) { return Answer{.json = to_value(view_of(tokens.front()))}; }));
  };
  revoke_tokens(service, {call.subject}, {}, Reply<std::vector<Token>>(answer), call.trail);
}

}  // namespace troupe
