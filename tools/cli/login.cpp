#include <termios.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/views/cluster_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/contexts.hpp"

namespace troupe {

namespace {

std::string ask_for_token() {
  termios shown{};
  if (tcgetattr(STDIN_FILENO, &shown) != 0) return must(read_all(STDIN_FILENO, "stdin", 4096));
  termios hidden = shown;
  hidden.c_lflag = (hidden.c_lflag & ~static_cast<tcflag_t>(ECHO)) | static_cast<tcflag_t>(ECHONL);
  tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
  write_bytes(STDERR_FILENO, "Token: ");
  std::string line(4096, '\0');
  line.resize(std::max<ssize_t>(read(STDIN_FILENO, line.data(), line.size()), 0));
  tcsetattr(STDIN_FILENO, TCSANOW, &shown);
  return line;
}

int login(const Arguments& arguments) {
  Endpoint endpoint = Endpoint::given(arguments.operands.empty() ? arguments.get<std::string>("--server")
                                                                 : arguments.operands.front());
  if (endpoint.server.empty()) {
    throw Failure(Fault::Invalid, "`login` needs the controller's URL, such as https://head:7420");
  }
  const bool secure = address_of(endpoint.server).tls;
  const std::string name =
      arguments.get<std::string>("--context", {.most = 253, .check = check_filled}).value_or("");
  if (name == local_context)
    throw Failure(Fault::Invalid, "--context: `local` stands for this machine; choose another name");
  if (arguments.has("--token")) endpoint.token = arguments.value("--token").text;
  endpoint.token = std::string(trim(endpoint.token.empty() ? ask_for_token() : endpoint.token));
  if (endpoint.token.empty() || printable(endpoint.token) != endpoint.token) {
    throw Failure(Fault::Invalid,
                  "that is not a token; an administrator makes one with `troupe admin token USER`");
  }
  endpoint.authority = authority_for(endpoint);
  const auto status = from_value<StatusView>(Client(endpoint).get("/status"));
  const Context context = save_context(endpoint.home, {.name = name,
                                                       .region = status.region,
                                                       .cluster = status.cluster,
                                                       .user = status.user,
                                                       .endpoint = endpoint});
  if (arguments.json()) {
    print_json(Value::map({{"server", Value::of(endpoint.server)},
                           {"cluster", Value::of(status.cluster)},
                           {"context", Value::of(context.name)},
                           {"user", to_value(status.user)},
                           {"pinned", Value::boolean(endpoint.authority.has_value())}}));
    return 0;
  }
  const char* trust =
      endpoint.authority ? " Its certificate authority is pinned." : " The system trusts its certificate.";
  note(text("Logged in to {} as {}, in context {}.{}", status.cluster, status.user, context.name,
            secure ? trust : ""));
  return 0;
}

int logout(const Arguments& arguments) {
  const Home home = Home::locate();
  const auto current = guarded([&] { return current_context(home); }).value_or(Context{});
  const auto leaving =
      arguments.has("--context") ? find_context(home, arguments.value("--context").text) : current;
  const bool was = leaving && leaving->name != local_context;
  if (was) forget_context(home, leaving->name);
  arguments.json() ? print_json(Value::map({{"was_logged_in", Value::boolean(was)}}))
                   : note(was ? "Logged out." : "You were not logged in.");
  return 0;
}

int context(const Arguments& arguments) {
  const Home home = Home::locate();
  Strings words = arguments.operands;
  if (words == Strings{"ls"} || words == Strings{"list"}) words.clear();
  if (words.size() == 2 && words.front() == "use") words.erase(words.begin());
  if (words.size() > 1)
    throw Failure(Fault::Invalid, "`context` takes one name; `troupe logout --context NAME` forgets one");
  if (!words.empty()) use_context(home, find_context(home, words.front()));

  const std::string current = current_context(home).value_or(Context{.name = local_context}).name;
  std::vector<Context> all = saved_contexts(home);
  all.insert(all.begin(), {.name = local_context});
  Value list = Value::list();
  std::vector<Strings> rows;
  for (const Context& each : all) {
    const auto server = if_any(each.endpoint.server);
    list.items.push_back(Value::map({{"name", Value::of(each.name)},
                                     {"current", Value::boolean(each.name == current)},
                                     {"region", to_value(each.region)},
                                     {"cluster", to_value(each.cluster)},
                                     {"user", to_value(each.user)},
                                     {"server", to_value(server)}}));
    rows.push_back({each.name == current ? "*" : "", each.name, or_unknown(each.region),
                    or_unknown(each.cluster), or_unknown(each.user), server.value_or("this machine")});
  }
  print_listing(arguments, list,
                {{.title = ""},
                 {.title = "CONTEXT"},
                 {.title = "REGION", .dispensable = 2},
                 {.title = "CLUSTER", .dispensable = 3},
                 {.title = "USER", .dispensable = 1},
                 {.title = "SERVER", .elastic = true}},
                std::move(rows), "");
  if (!environment_variable("TROUPE_SERVER").empty())
    note("troupe: warning: TROUPE_SERVER is set, and outranks the current context");
  return 0;
}

}  // namespace

CliCommand login_command() {
  return {.name = "login",
          .summary = "Send commands to a remote cluster from now on",
          .operands = Operands::Optional,
          .operand = {"URL", nullptr, "The controller's API"},
          .options = {{"--token", "TOKEN",
                       "From `troupe admin token`; else TROUPE_TOKEN, else it is read from stdin"}},
          .example = "troupe login https://head:7420\ntroupe login https://head:7420 --context lab",
          .run = login};
}

CliCommand logout_command() {
  return {.name = "logout",
          .summary = "Forget the current context, or the one of --context",
          .example = "troupe logout",
          .run = logout};
}

CliCommand context_command() {
  return {.name = "context",
          .summary = "List the clusters that you have logged in to, or switch to one",
          .operands = Operands::Any,
          .operand = {"NAME", nullptr, "The context to use from now on"},
          .example = "troupe context\ntroupe context eu-1/lab",
          .run = context};
}

}  // namespace troupe
