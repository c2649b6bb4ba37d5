#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/lifecycle/exchange.hpp"
#include "runtime/lifecycle/replica_state.hpp"
#include "runtime/model/reading.hpp"

namespace troupe {

// One machine's runs, set against what the controller wants of it.
class AgentState {
 public:
  AgentState(Epoch epoch, Incarnation incarnation, Profile profile)
      : exchange_(epoch, incarnation), profile_(std::move(profile)) {}

  // A run that was here before this Agent, and the GPUs that it may still be using.
  void adopt(const RunKey& key, GpuUse gpus);
  void receive(const Desired& desired);
  void observe(Observation observation);
  void note(const RunKey& key, Sample sample, Haste haste = Haste::Now);
  void forget(const RunKey& key);
  // The run's actor was restarted, and needs its order again.
  void repeat_order(const RunKey& key);
  void describe(Profile profile, std::vector<CardUse> cards = {});

  // The orders that have changed.
  std::vector<RunOrder> take_orders();
  std::optional<Report> take_message();

  [[nodiscard]] std::vector<RunKey> leased() const;
  // The run as the Sampler is to know it, if it is to be sampled.
  [[nodiscard]] std::optional<WatchedRun> subject(const RunKey& key) const;
  [[nodiscard]] std::vector<WatchedRun> subjects() const;
  [[nodiscard]] std::size_t run_count() const { return runs_.size(); }
  Exchange& exchange() { return exchange_; }

 private:
  struct Run {
    Observation observation;
    std::optional<GpuUse> owns;
    std::optional<RunOrder> order;
    bool order_due = false;
  };

  void set_order(const RunKey& key, RunOrder order);
  void grant_gpus();
  [[nodiscard]] Haste haste_of(const Run& run, const Observation& now) const;

  Exchange exchange_;
  Profile profile_;
  std::vector<CardUse> cards_;
  Duration usage_interval_{};
  std::map<RunKey, Run> runs_;
};

}  // namespace troupe
