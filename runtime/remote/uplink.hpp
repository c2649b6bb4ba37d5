#pragma once

#include <memory>

#include "runtime/base/reply.hpp"
#include "runtime/model/log_parcel.hpp"
#include "runtime/model/probe.hpp"
#include "runtime/model/session.hpp"
#include "runtime/ports/link.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/remote/versions.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

// The functions are called from the uplink's thread, and may throw Failure.
struct UplinkOptions {
  std::vector<HostPort> controllers;  // Tried in turn.
  NodeName name;
  PoolName pool;
  bool login_only = false;
  VersionRange versions = spoken_versions;
  Credential own;  // With no certificate until it has joined.
  std::optional<Credential> token;

  std::function<void(const Credential&)> keep;  // It has a new certificate.
  std::function<void(const HostPort& controller, const std::string& own_address)> connected;
  std::function<void(Error)> refused;  // For good.
  std::function<void(const Question&, const Reply<Findings>&)> probe;
  std::function<void(const RunKey&, const SessionRequest&, const Reply<Fd>&)> spawn;
};

// An agent's end of its link. It joins, reconnects and renews its certificate by itself. Any thread may
// call it.
class Uplink final : public Link {
 public:
  Uplink();
  ~Uplink() override;

  // Each connection to `users`, if that is a socket, is carried to the controller's API.
  void open(UplinkOptions options, Fd users = {});
  // Nothing in the options is called after this.
  void close();

  void send(std::string message) override;
  void listen(std::function<void(std::string)> receive) override;
  void ship(std::vector<LogParcel> parcels, const Reply<std::vector<LogReceipt>>& done);
  void fetch(const Fetch& fetch, const Reply<std::string>& done);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
