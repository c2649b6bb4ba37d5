#pragma once

#include <functional>
#include <optional>

#include "runtime/codec/codec.hpp"
#include "runtime/host/port_claim.hpp"
#include "runtime/host/preparation.hpp"
#include "runtime/posix/worker.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

// The agent's side of one run: its shim if there is one, else what the shim left behind. It is used only
// on the worker's thread.
class ProcessRun : public Pinned {
 public:
  ProcessRun(RunFolder folder, Worker& worker) : folder_(std::move(folder)), worker_(worker) {}
  ~ProcessRun() override;

  void attach(std::function<void(RunStatus)> observe);
  Result<Prepared> claim_ports(const PreparationStep& step, Random& random);
  [[nodiscard]] const std::shared_ptr<Workbench>& bench() const { return bench_; }
  void launch(const Launch& launch, const Path& log_root);
  void renew(Uptime until);
  void stop();
  void kill_after(Duration delay);
  Result<Fd> spawn(const SessionRequest& request);

 private:
  Result<Port> claim(std::size_t place, Port wanted, bool agreed, Random& random);
  void find_shim();
  void follow(Fd connection);
  void ask(const ShimRequest& request);
  void signal_program(bool freeze);
  void hear();
  void read_record();
  void sweep(const StartMarker& marker);
  void end(ExitKind kind, std::string message);
  void report(RunStatus status);
  void retry(void (ProcessRun::*step)());

  RunFolder folder_;
  Worker& worker_;
  std::function<void(RunStatus)> observe_;
  std::optional<RunStatus> status_;
  std::map<std::size_t, PortClaim> ports_;  // The rendezvous, and from 1 on the replica's own.
  std::shared_ptr<Workbench> bench_ = std::make_shared<Workbench>();
  Fd connection_;
  std::optional<std::uint16_t> shim_version_;
  pid_t child_ = 0;  // The shim, if this process started it.
  bool launched_ = false;
  bool saw_shim_ = false;
  bool froze_ = false;
  std::optional<Uptime> lease_;
  Lifetime lapse_;
  Lifetime kill_;
  Lifetime timer_;
};

}  // namespace troupe
