#include "tools/cli/console.hpp"

#include "runtime/views/cluster_view.hpp"
#include "runtime/views/sign_in_view.hpp"
#include "tools/cli/output.hpp"

namespace troupe {

Value console_link(const Endpoint& endpoint) {
  Client client(endpoint);
  std::string address;
  // The controller does not know by which name, or through which proxy, it was reached.
  if (endpoint.server.empty()) {
    address = from_value<StatusView>(client.get("/status")).http;
  } else {
    const ServerAddress server = address_of(endpoint.server);
    address = (server.tls ? "https://" : "http://") + server.address.describe();
  }
  const auto link = from_value<SignInLink>(client.post("/sign-in-links"));
  return Value::map({{"url", Value::of(address + link.path)}, {"expires_at", to_value(link.expires_at)}});
}

CliCommand console_command() {
  return {.name = "console",
          .summary = "Print a link that signs you in to the web console",
          .example = "troupe console\nxdg-open \"$(troupe console)\"",
          .run = [](const Arguments& arguments) {
            Value link = console_link(arguments.endpoint());
            arguments.json() ? print_json(link) : print(link.at("url").text + "\n");
            if (!arguments.json()) note("It works once, within 15 minutes. Whoever opens it acts as you.");
            return 0;
          }};
}

}  // namespace troupe
