#include "runtime/tls/tokens.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/admin_client.hpp"

namespace troupe {
namespace {

int show(const Arguments& arguments, const std::vector<TokenView>& tokens) {
  std::vector<Strings> rows;
  for (const TokenView& token : tokens) {
    const char* unrevoked = token.expires_at <= wall_time() ? "expired" : "valid";
    rows.push_back({token.id.value, token.user.value_or(UserName{"(joining)"}).value,
                    token.revoked_at ? "revoked" : unrevoked, local_time(token.expires_at),
                    token.issuer.value});
  }
  print_listing(arguments, to_value(tokens),
                {{.title = "ID"},
                 {.title = "FOR", .elastic = true},
                 {.title = "STATE"},
                 {.title = "EXPIRES"},
                 {.title = "ISSUER", .dispensable = 1}},
                std::move(rows), "There is no token. `troupe token add` makes one.");
  return 0;
}

int show_secret(const Arguments& arguments, const Value& token) {
  arguments.json() ? print_json(token) : print(from_value<TokenView>(token).token.value_or("") + "\n");
  return 0;
}

// Either kind of token has its id as its second part.
std::string id_in(const std::string& given) {
  if (given.starts_with("troupe-join.")) return split(given, '.').at(1);
  return given.starts_with("troupe_") ? read_user_token(given).id.value : given;
}

int add(const Arguments& arguments) {
  const TokenRequest request{.expires = arguments.get<Duration>("--expires", {.least = 1})};
  return show_secret(arguments, Client(arguments.endpoint()).post("/tokens", to_value(request)));
}

int ls(const Arguments& arguments) {
  return show(arguments, from_value<std::vector<TokenView>>(Client(arguments.endpoint()).get("/tokens")));
}

int rm(const Arguments& arguments) {
  Arguments ids = arguments;
  std::ranges::transform(ids.operands, ids.operands.begin(), id_in);
  return remove_each(ids, "/tokens/", "Token", "is revoked");
}

int issue(const Arguments& arguments, TokenKind kind, Duration usual) {
  const Duration lifetime = arguments.get<Duration>("--expires", {.least = 1}).value_or(usual);
  Client client(arguments.endpoint());
  const auto [secret, record] = AdminClient(client).issue_token(
      kind, kind == TokenKind::User ? arguments.operands.front() : "", lifetime);
  TokenView view = view_of(record);
  view.token = secret;
  return show_secret(arguments, to_value(view));
}

int show_records(const Arguments& arguments, const std::vector<Token>& tokens) {
  std::vector<TokenView> views;
  views.reserve(tokens.size());
  for (const Token& token : tokens) views.push_back(view_of(token));
  return show(arguments, views);
}

int all_tokens(const Arguments& arguments) {
  Client client(arguments.endpoint());
  return show_records(arguments, AdminClient(client).list_tokens());
}

int revoke(const Arguments& arguments) {
  if (arguments.operands.empty() != arguments.has("--user"))
    throw Failure(Fault::Invalid, "give either a token or its id, or --user");
  Client client(arguments.endpoint());
  return show_records(arguments, AdminClient(client).revoke_tokens(
                                     arguments.operands.empty() ? "" : id_in(arguments.operands.front()),
                                     arguments.get<std::string>("--user").value_or("")));
}

constexpr Option token_operand{"TOKEN", nullptr, "A token, or its id"};
constexpr Option lifetime_option{"--ttl,--expires", "D", "How long it lasts (default 90d)"};

}  // namespace

std::vector<CliCommand> token_commands() {
  return {{.name = "token ls",
           .summary = "List your tokens, without their secrets",
           .example = "troupe token ls",
           .run = ls},
          {.name = "token add",
           .summary = "Print a new token that stands for you",
           .options = {lifetime_option},
           .example = "troupe token add --expires 30d",
           .run = add},
          {.name = "token rm",
           .summary = "Revoke tokens",
           .operands = Operands::Several,
           .operand = token_operand,
           .example = "troupe token rm 3f9c1a2b7d10",
           .run = rm}};
}

std::vector<CliCommand> admin_token_commands() {
  return {{.name = "admin join-token",
           .summary = "Print a token with which any number of machines may join",
           .options = {{"--ttl,--expires", "D", "How long it lasts (default 1d)"}},
           .example = "troupe admin join-token --expires 1h",
           .run = [](const Arguments& arguments) { return issue(arguments, TokenKind::Join, 24h); }},
          {.name = "admin token",
           .summary = "Print a token that stands for a user",
           .operands = Operands::One,
           .operand = {"USER", nullptr, "The user's name on the nodes"},
           .options = {lifetime_option},
           .example = "troupe admin token ana --expires 30d",
           .run = [](const Arguments& arguments) { return issue(arguments, TokenKind::User, 90 * 24h); }},
          {.name = "admin tokens",
           .summary = "List the tokens, without their secrets",
           .example = "troupe admin tokens",
           .run = all_tokens},
          {.name = "admin revoke",
           .summary = "Revoke a token, or all of a user's",
           .operands = Operands::Optional,
           .operand = token_operand,
           .options = {{"--user", "USER", "All of this user's"}},
           .example = "troupe admin revoke --user ana",
           .run = revoke}};
}

}  // namespace troupe
