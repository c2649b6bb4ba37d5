#pragma once

#include <memory>

#include "runtime/access/membership.hpp"
#include "runtime/base/reply.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/log_parcel.hpp"
#include "runtime/model/probe.hpp"
#include "runtime/model/session.hpp"
#include "runtime/ports/link.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/remote/versions.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

// What the gateway asks of the rest of the controller, from its own thread. Each may throw Failure.
struct Doorman {
  Credential authority;
  Credential server;
  VersionRange versions = spoken_versions;
  std::function<SharedConfig()> config;
  // The pool is the one that the agent asks for, if any.
  std::function<void(Application, const PoolName&, Reply<>)> join;
  // Refuses anyone but a member.
  std::function<Member(const NodeName&, const KeyDigest&, const PoolName& pool)> check;
  std::function<void(const NodeName&)> welcome;
  std::function<void(NodeName, std::vector<LogParcel>, Reply<std::vector<LogReceipt>>)> store_logs;
  std::function<void(Fd, UserName)> serve;  // An HTTP connection of that user's.
  std::function<void(const NodeName&, const Fetch&, const Reply<std::string>&)> supply;
};

// The controller's end of every link to an agent. Any thread may call it.
class Gateway : public Pinned {
 public:
  Gateway();
  ~Gateway() override;

  void open(Fd listener, Doorman doorman);
  // The doorman is not called after this.
  void close();

  Link& link_to(const NodeName& node);
  void disconnect(const NodeName& node);
  void probe(const NodeName& node, const Question& question, const Reply<Findings>& done);
  // Gives the socket of a new session's frames.
  void spawn(const NodeName& node, const RunKey& run, const SessionRequest& request, const Reply<Fd>& done);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
