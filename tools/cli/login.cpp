#include <termios.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/views/cluster_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"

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
  if (arguments.has("--token")) endpoint.token = arguments.value("--token").text;
  endpoint.token = std::string(trim(endpoint.token.empty() ? ask_for_token() : endpoint.token));
  if (endpoint.token.empty() || printable(endpoint.token) != endpoint.token) {
    throw Failure(Fault::Invalid,
                  "that is not a token; an administrator makes one with `troupe admin token USER`");
  }
  endpoint.authority = authority_for(endpoint);
  const auto status = from_value<StatusView>(Client(endpoint).get("/status"));
  save_login(endpoint);
  if (arguments.json()) {
    print_json(Value::map({{"server", Value::of(endpoint.server)},
                           {"cluster", Value::of(status.cluster)},
                           {"user", to_value(status.user)},
                           {"pinned", Value::boolean(endpoint.authority.has_value())}}));
    return 0;
  }
  const char* trust =
      endpoint.authority ? " Its certificate authority is pinned." : " The system trusts its certificate.";
  note(text("Logged in to {} as {}.{}", status.cluster, status.user, secure ? trust : ""));
  return 0;
}

int logout(const Arguments& arguments) {
  const bool was = std::filesystem::remove(Home::locate().login());
  arguments.json() ? print_json(Value::map({{"was_logged_in", Value::boolean(was)}}))
                   : note(was ? "Logged out." : "You were not logged in.");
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
          .example = "troupe login https://head:7420",
          .run = login};
}

CliCommand logout_command() {
  return {.name = "logout", .summary = "Forget the login", .example = "troupe logout", .run = logout};
}

}  // namespace troupe
