#pragma once

#include "runtime/posix/network.hpp"
#include "runtime/tls/certificates.hpp"
#include "tools/home/home.hpp"

namespace troupe {

// Which controller a command talks to. Every failure is thrown as Failure.
struct Endpoint {
  Home home;
  std::string server;  // A URL, in place of the home's socket.
  std::string token;
  std::optional<Certificate> authority;  // The one that `login` pinned.
  bool system = false;                   // The home is that of the machine's service.

  // `--server`, else TROUPE_SERVER, else the current context, else the home, else the machine's service.
  static Endpoint choose(const std::optional<std::string>& server);
  // Or the machine's service, if the endpoint names no server and its home has no controller.
  static Endpoint at_home(const Endpoint& endpoint);
  // The same without the login and the service, for commands that are about the home itself.
  static Endpoint given(const std::optional<std::string>& server);

  [[nodiscard]] bool is_own_home() const { return server.empty() && !system; }
  // Whether that home is not a controller's or an agent's.
  [[nodiscard]] bool is_local_mode() const;
};

struct ServerAddress {
  HostPort address;
  bool tls = false;
};

ServerAddress address_of(const std::string& server);
Fd connect_to(const std::string& server);

// The pinned authority, else the one that the server shows if the token vouches for it. None leaves the
// server to the system's trust.
std::optional<Certificate> authority_for(const Endpoint& endpoint);

}  // namespace troupe
