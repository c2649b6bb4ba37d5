#pragma once

#include "actors/system/system.hpp"
#include "runtime/host/file_dock.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/remote/uplink.hpp"
#include "tools/daemon/agent.hpp"
#include "tools/daemon/caretaker.hpp"
#include "tools/daemon/lodger_host.hpp"
#include "tools/daemon/membership.hpp"

namespace troupe {

// The actors that run this machine's replicas, on their real ports.
class Workshop : public Pinned {
 public:
  Workshop(const AgentOptions& options, const Membership& membership, Uplink& uplink);
  ~Workshop() override;

  System& system() { return *system_; }
  ProcessHost& host() { return host_; }

  // Tells the controller if the machine, or the address at which it is reached, has changed.
  void look_again(const std::optional<std::string>& address);
  // After Slurm's signal.
  void announce_leaving(Time at);

  // While the actors still report how they end.
  void stop_replicas(Duration grace);
  // For a machine that is no member any more, whose replicas no controller will ever ask for. Without
  // `grace`, each has its own. It waits for them until `enough`.
  void stop_everything(std::optional<Duration> grace, const std::function<bool()>& enough);

 private:
  [[nodiscard]] Profile detect(const std::string& address) const;
  std::vector<FoundRun> runs();
  void halt();

  const AgentOptions& options_;
  NodeName name_;
  std::optional<Time> leaves_at_;
  SystemRandom random_;
  SystemClock clock_;
  HostOptions setting_;
  Caretaker caretaker_;
  HostThreads threads_;
  ProcessHost host_;
  LodgerHost lodger_{host_, threads_.control};
  FileDock dock_{host_};
  ShippingHost shipping_;
  std::mutex mutex_;
  Profile profile_;
  std::unique_ptr<System> system_;
};

}  // namespace troupe
