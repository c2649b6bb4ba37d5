#pragma once

#include <map>
#include <set>

#include "runtime/model/log_parcel.hpp"
#include "runtime/ports/host_decorator.hpp"

namespace troupe {

// Where a node's logs lie, and the one thread that ships them.
class Dock : public Pinned {
 public:
  [[nodiscard]] virtual std::uint64_t size(const RunKey& run) const = 0;
  // Empty if it cannot be read now.
  [[nodiscard]] virtual LogChunk read(const RunKey& run, std::uint64_t offset, std::size_t most) const = 0;
  [[nodiscard]] virtual Lifetime watch(const RunKey& run, std::function<void()> grown) = 0;

  virtual void post(std::function<void()> job) = 0;
  [[nodiscard]] virtual Lifetime after(Duration delay, std::function<void()> job) = 0;
  [[nodiscard]] virtual Uptime uptime() const = 0;
  // No job runs after this.
  virtual void close() = 0;
};

// A host whose logs must reach another machine. It reports a run's exit only once the log has arrived
// there, so a finished task's log is complete, and the node may then delete it.
class ShippingHost final : public HostDecorator {
 public:
  using Carrier = std::function<void(std::vector<LogParcel>, Reply<std::vector<LogReceipt>>)>;

  ShippingHost(Host& host, Dock& dock, Carrier carrier)
      : HostDecorator(host), dock_(dock), carrier_(std::move(carrier)) {}
  ~ShippingHost() override { close(); }

  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void discard(const RunKey& run, Reply<> done) override;

  // Nothing is shipped after this.
  void close() { dock_.close(); }

 private:
  struct Run {
    std::function<void(RunStatus)> observe;
    RunStatus status;
    std::uint64_t offset = 0;  // Of the controller's copy.
    bool complete = false;
    Lifetime watch;
  };

  void follow(const RunKey& key, RunStatus status);
  void ship();
  std::vector<LogParcel> pack();
  void delivered(const std::vector<LogParcel>& parcels, const Result<std::vector<LogReceipt>>& receipts);

  Dock& dock_;
  Carrier carrier_;
  std::map<RunKey, Run> runs_;
  std::set<RunKey> grown_;
  RunKey last_served_;
  std::size_t batch_size_ = 65536;
  bool busy_ = false;
  Uptime sent_at_;
  Lifetime pause_;
};

}  // namespace troupe
