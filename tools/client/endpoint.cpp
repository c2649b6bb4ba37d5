#include "tools/client/endpoint.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/tls/tokens.hpp"
#include "tools/client/contexts.hpp"

namespace troupe {

Endpoint Endpoint::given(const std::optional<std::string>& server) {
  Endpoint endpoint{.home = Home::locate(),
                    .server = server.value_or(environment_variable("TROUPE_SERVER")),
                    .token = std::string(trim(environment_variable("TROUPE_TOKEN")))};
  if (printable(endpoint.token) != endpoint.token) {
    throw Failure(Fault::Invalid, "TROUPE_TOKEN holds a control character; set it to the token alone");
  }
  return endpoint;
}

Endpoint Endpoint::choose(const std::optional<std::string>& server) {
  const Endpoint endpoint = given(server);
  std::vector<Context> logins =
      endpoint.server.empty() ? std::vector<Context>{} : saved_contexts(endpoint.home);
  if (auto current = current_context(endpoint.home)) logins.insert(logins.begin(), std::move(*current));
  for (Context& login : logins) {
    if (!endpoint.server.empty() && endpoint.server != login.endpoint.server) continue;
    if (!endpoint.token.empty()) login.endpoint.token = endpoint.token;
    return login.endpoint;
  }
  return at_home(endpoint);
}

Endpoint Endpoint::at_home(const Endpoint& endpoint) {
  const Home service{"/run/troupe"};
  std::error_code unreadable;
  if (endpoint.server.empty() && environment_variable("TROUPE_HOME").empty() &&
      !std::filesystem::exists(endpoint.home.socket(), unreadable) &&
      std::filesystem::is_symlink(service.socket(), unreadable)) {
    return {.home = service, .system = true};
  }
  return endpoint;
}

bool Endpoint::is_local_mode() const {
  std::error_code unreadable;
  return is_own_home() && !std::filesystem::exists(home.authority(), unreadable) &&
         !std::filesystem::exists(home.membership(), unreadable);
}

ServerAddress address_of(const std::string& server) {
  const std::size_t mark = server.find("://");
  const std::string scheme = mark == std::string::npos ? "" : lower(server.substr(0, mark));
  if (!scheme.empty() && scheme != "http" && scheme != "https") {
    throw Failure(Fault::Invalid,
                  text("the server {} is neither an https:// nor an http:// URL", in_quotes(server)));
  }
  const HostPort address = must(
      parse_address(split(server.substr(scheme.empty() ? 0 : mark + 3), '/').front(), 7420, "the server"));
  const bool loopback = address.means_loopback();
  if (scheme == "http" && !loopback) {
    throw Failure(
        Fault::Invalid,
        text("the server {} is not on this machine, so a token would travel in the clear; use https://",
             in_quotes(server)));
  }
  return {.address = address, .tls = scheme == "https" || !loopback};
}

Fd connect_to(const std::string& server) {
  auto socket = connect_tcp(address_of(server).address, 10s);
  if (!socket) {
    throw Failure(Fault::Unreachable,
                  text("cannot reach the controller at {}: {}", server, socket.error().message));
  }
  return std::move(*socket);
}

std::optional<Certificate> authority_for(const Endpoint& endpoint) {
  const std::string vouched = read_user_token(endpoint.token).authority;
  const bool tls = address_of(endpoint.server).tls;
  if (endpoint.authority || vouched.empty() || !tls) return endpoint.authority;
  const Fd socket = connect_to(endpoint.server);
  for (const Certificate& certificate : presented_by(socket.get(), 5s)) {
    if (authority_fingerprint(certificate) == vouched) return certificate;
  }
  return std::nullopt;
}

}  // namespace troupe
