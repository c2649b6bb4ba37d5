#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/condition.hpp"
#include "runtime/model/mount.hpp"

namespace troupe {

// What is known of whether a program gets on with its work. docs/hangs.md is the manual.

inline constexpr Duration default_hang_timeout = 30min;

// A replica's own page for Prometheus. An empty name of a metric stands for the usual ones.
struct MetricsPage {
  std::string port;  // Its name.
  std::string path = "/metrics";
  std::string requests;
  std::string errors;
  std::string latency;

  friend bool operator==(const MetricsPage&, const MetricsPage&) = default;
};

// How a task's replicas are watched.
struct Monitoring {
  std::string output;  // The folder of its checkpoints, if it names one.
  std::string progress_pattern;
  Duration hang_timeout = default_hang_timeout;
  std::optional<MetricsPage> page;
  friend bool operator==(const Monitoring&, const Monitoring&) = default;
};

// What a task's replicas may store.
struct StorageRules {
  std::vector<std::pair<ReplicaIndex, Bytes>> quotas;  // Ephemeral; of those that have one.
  std::vector<FolderQuota> folders;

  friend bool operator==(const StorageRules&, const StorageRules&) = default;
};

// Where a log's step numbers come from. A later one is trusted more.
enum class StepSource : std::uint8_t { None, Epoch, Bar, Step, Pattern };
constexpr auto names(StepSource /*tag*/) { return name_list("None", "Epoch", "Bar", "Step", "Pattern"); }

struct Steps {
  StepSource source = StepSource::None;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::optional<double> loss;  // The latest, if it is finite.
  friend bool operator==(const Steps&, const Steps&) = default;

  [[nodiscard]] bool counted() const { return source != StepSource::None; }
  [[nodiscard]] bool shown() const { return counted() || loss; }
};

// What a process tree does. Blocked is inside the kernel, as on a file system; Halted is by a signal.
enum class Exertion : std::uint8_t { Idle, Busy, Blocked, Halted };
constexpr auto names(Exertion /*tag*/) { return name_list("Idle", "Busy", "Blocked", "Halted"); }

// An agent's word on one run. It holds ages, so that no two machines' clocks are ever compared.
struct Sample {
  Uptime taken_at;
  Steps steps;
  Duration quiet_for{};  // Since its last step, new output or real I/O.
  Duration idle_for{};   // Since it last used a CPU or a GPU in earnest.
  Duration halted_for{};
  std::optional<Duration> saved_ago;  // Since the last write under `output` during this run.
  Exertion exertion = Exertion::Idle;
  std::string waits_in;  // The kernel function that its main process sleeps in.
  std::string last_line;
  bool timed_out = false;  // Since its last step, it has reported a timeout of a collective.
  std::optional<StorageUse> storage;
  friend bool operator==(const Sample&, const Sample&) = default;
};

// How far an attempt has come, by the controller's clock.
struct Headway {
  Steps steps;
  std::optional<Time> moved_at;
  std::optional<Time> saved_at;  // Its last write under `output`.
  friend bool operator==(const Headway&, const Headway&) = default;
};

enum class HangStage : std::uint8_t { None, Initialisation, Data, Communication, Program };
constexpr auto names(HangStage /*tag*/) {
  return name_list("none", "initialisation", "data", "communication", "program");
}

}  // namespace troupe
