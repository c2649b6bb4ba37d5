#include "tools/client/endpoint.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/tls/tokens.hpp"

namespace troupe {

namespace {

std::optional<Endpoint> read_login(const Home& home) {
  const auto content = read_file(home.login(), 65536);
  if (!content) return std::nullopt;
  auto saved = parse_json(*content, home.login());
  if (!saved || saved->find("server") == nullptr) {
    throw Failure(Fault::Invalid,
                  home.login().string() + " is damaged; run `troupe login` again, or `troupe logout`");
  }
  Endpoint endpoint{.home = home, .server = saved->at("server").text, .token = saved->at("token").text};
  if (const std::string pem = saved->at("authority").text; !pem.empty()) {
    endpoint.authority = from_pem(pem, home.login()).chain.at(0);
  }
  return endpoint;
}

}  // namespace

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
  Endpoint endpoint = given(server);
  if (auto login = read_login(endpoint.home);
      login && (endpoint.server.empty() || endpoint.server == login->server)) {
    if (!endpoint.token.empty()) login->token = endpoint.token;
    return *login;
  }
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
  return is_own_home() && !std::filesystem::exists(home.authority().parent_path(), unreadable) &&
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

void save_login(const Endpoint& endpoint) {
  Value saved = Value::map({{"server", Value::of(endpoint.server)}, {"token", Value::of(endpoint.token)}});
  if (endpoint.authority) saved.set("authority", Value::of(to_pem({.chain = {*endpoint.authority}})));
  must(make_folder(endpoint.home.root));
  must(replace_file(endpoint.home.login(), to_json(saved, JsonStyle::Indented) + "\n"));
}

}  // namespace troupe
