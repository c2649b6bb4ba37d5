#pragma once

#include <map>

#include "runtime/host/traffic_meter.hpp"
#include "runtime/machine/packet_counter.hpp"
#include "runtime/model/reading.hpp"
#include "runtime/posix/gauge.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

// Takes readings of one machine's runs. For use on one thread.
class RunReader {
 public:
  explicit RunReader(bool shared_account) : shared_account_(shared_account) {}

  void begin_round() { traffic_.begin_round(); }
  Reading read(const ReadingRequest& request, const RunFolder& folder, const Path& log_root);
  void forget(const RunKey& key);

 private:
  std::optional<FolderState> read_output(const WatchedRun& subject);
  std::optional<Traffic> read_traffic(const RunKey& key, const std::vector<Pid>& processes);

  struct Run {
    std::optional<StartMarker> marker;
    std::optional<PacketCounter> packets;
    Gauge<std::vector<CardUse>> gpus;
    Gauge<Bytes> memory{1000, 30s};
    Gauge<Served> page;
    Gauge<StorageUse> storage{1000, 1min};
  };

  bool shared_account_;
  TrafficMeter traffic_;
  std::map<RunKey, Run> runs_;
  std::map<std::pair<TaskId, AttemptNumber>, Gauge<FolderState>> outputs_;  // A gang's replicas share one.
};

}  // namespace troupe
