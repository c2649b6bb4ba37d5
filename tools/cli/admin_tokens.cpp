#include "runtime/base/format.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/tokens.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/admin_client.hpp"

namespace troupe {

namespace {

Value json_of(const Token& token) {
  return Value::map({{"id", to_value(token.id)},
                     {"kind", to_value(token.kind)},
                     {"user", token.user.value.empty() ? Value{} : to_value(token.user)},
                     {"issuer", to_value(token.issuer)},
                     {"created_at", to_value(token.created_at)},
                     {"expires_at", to_value(token.expires_at)},
                     {"revoked_at", to_value(token.revoked_at)}});
}

int issue(const Arguments& arguments, TokenKind kind, Duration usual) {
  const Duration lifetime = arguments.get<Duration>("--expires", {.least = 1}).value_or(usual);
  Client client(arguments.endpoint());
  const auto [secret, record] = AdminClient(client).issue_token(
      kind, kind == TokenKind::User ? arguments.operands.front() : "", lifetime);
  Value json = json_of(record);
  json.set("token", Value::of(secret));
  arguments.json() ? print_json(json) : print(secret + "\n");
  return 0;
}

int show(const Arguments& arguments, const std::vector<Token>& tokens) {
  Value list = Value::list();
  std::vector<Strings> rows;
  for (const Token& token : tokens) {
    list.items.push_back(json_of(token));
    const char* unrevoked = token.expires_at <= wall_time() ? "expired" : "valid";
    rows.push_back({token.id.value, token.kind == TokenKind::User ? token.user.value : "(joining)",
                    token.revoked_at ? "revoked" : unrevoked, local_time(token.expires_at),
                    token.issuer.value});
  }
  const std::vector<Column> columns{{.title = "ID"},
                                    {.title = "FOR", .elastic = true},
                                    {.title = "STATE"},
                                    {.title = "EXPIRES"},
                                    {.title = "ISSUER", .dispensable = 1}};
  arguments.json() ? print_json(list) : print(render_table(columns, std::move(rows), Style::of_stdout()));
  return 0;
}

int tokens(const Arguments& arguments) {
  Client client(arguments.endpoint());
  return show(arguments, AdminClient(client).list_tokens());
}

int revoke(const Arguments& arguments) {
  if (arguments.operands.empty() != arguments.has("--user")) {
    throw Failure(Fault::Invalid, "give either a token or its id, or --user");
  }
  std::string id = arguments.operands.empty() ? "" : arguments.operands.front();
  // Either kind of token has its id as its second part.
  if (id.starts_with("troupe-join.")) id = split(id, '.').at(1);
  if (id.starts_with("troupe_")) id = read_user_token(id).id.value;
  Client client(arguments.endpoint());
  return show(arguments,
              AdminClient(client).revoke_tokens(id, arguments.get<std::string>("--user").value_or("")));
}

}  // namespace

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
           .options = {{"--ttl,--expires", "D", "How long it lasts (default 90d)"}},
           .example = "troupe admin token ana --expires 30d",
           .run = [](const Arguments& arguments) { return issue(arguments, TokenKind::User, 90 * 24h); }},
          {.name = "admin tokens",
           .summary = "List the tokens, without their secrets",
           .example = "troupe admin tokens",
           .run = tokens},
          {.name = "admin revoke",
           .summary = "Revoke a token, or all of a user's",
           .operands = Operands::Optional,
           .operand = {"TOKEN", nullptr, "A token, or its id"},
           .options = {{"--user", "USER", "All of this user's"}},
           .example = "troupe admin revoke --user ana",
           .run = revoke}};
}

}  // namespace troupe
