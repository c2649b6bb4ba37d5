#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/command.hpp"
#include "runtime/model/mount.hpp"
#include "runtime/model/obstacle.hpp"
#include "runtime/model/resources.hpp"

// One run of a replica, as its node knows it.
namespace troupe {

enum class ExitKind : std::uint8_t {
  Exited,
  Signaled,
  StartFailed,  // The system refused to run the program.
  NeverStarted,
  Lost,  // It started, and left no exit record.
};
constexpr auto names(ExitKind /*tag*/) {
  return name_list("Exited", "Signaled", "StartFailed", "NeverStarted", "Lost");
}

// How a run ended. It exists only once all of the run's processes are gone.
struct Exit {
  ExitKind kind = ExitKind::Exited;
  std::int32_t number = 0;  // The exit status or the signal.
  Time time;                // When the program itself ended, by the node's clock.
  bool stopped = false;     // It had been told to stop.
  std::string message;      // The system's reason, or the end of the log.
  bool after_thaw = false;  // It ended so soon after a freeze that the freeze is the likely cause.
  // The kernel killed one of its processes for memory. With no cgroup, and so no peak, that is inferred.
  bool out_of_memory = false;
  Bytes memory_limit;
  Bytes memory_peak;
  Obstacle obstacle = Obstacle::None;
  friend bool operator==(const Exit&, const Exit&) = default;

  // As a shell reports it.
  [[nodiscard]] std::optional<std::int32_t> code() const {
    if (kind == ExitKind::Exited) return number;
    if (kind == ExitKind::Signaled) return 128 + number;
    return std::nullopt;
  }
};

struct Started {
  Pid pid;
  Time time;
  friend bool operator==(const Started&, const Started&) = default;
};

// With neither part, the run has not begun.
struct RunStatus {
  std::optional<Started> started;
  std::optional<Exit> exit;
  bool frozen = false;    // Its lease has lapsed.
  Duration frozen_for{};  // In all, until its last thaw.
  bool healthy = false;   // Its health check passes.
  friend bool operator==(const RunStatus&, const RunStatus&) = default;
};

struct GpuUse {
  std::vector<GpuId> gpus;
  Gpus share;  // Of each.
  friend bool operator==(const GpuUse&, const GpuUse&) = default;
};

// A user, as one node knows them.
struct Account {
  UserName name;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;
  std::string home;

  friend bool operator==(const Account&, const Account&) = default;
};

// A control group of the run's own.
struct Cgroup {
  std::string folder;
  Strings settings;  // FILE=VALUE, in order. A file that ends in ? may be absent.

  friend bool operator==(const Cgroup&, const Cgroup&) = default;
};

// What holds a run within its share of the node.
struct Confinement {
  std::vector<Cgroup> groups;
  std::string device_group;  // One of them, in version 2, where a program of the kernel's denies the devices.
  std::vector<std::uint64_t> denied_devices;
  Bytes memory_limit;

  friend bool operator==(const Confinement&, const Confinement&) = default;
};

struct Container {
  std::string runc;
  std::string bundle;  // It has config.json.
  std::string image;   // Its files.
  std::string layer;   // Where its changes go.

  friend bool operator==(const Container&, const Container&) = default;
};

// All that is needed to start a run's program.
struct Launch {
  RunKey key;
  std::string script;  // For the node's shell; else `argv` is run.
  Strings argv;
  Strings env;  // NAME=VALUE
  std::string workdir;
  Duration grace{};
  GpuUse gpus;
  std::optional<Account> account;  // None keeps the agent's.
  Bytes log_limit;                 // None is no limit.
  bool leased = false;             // It runs only while it has a lease.
  Confinement confinement;
  std::optional<Container> container;
  std::vector<Mount> mounts;
  Strings masked;                            // Secrets, which its output must not show.
  std::optional<HealthCheck> health_check;   // With its port as ADDRESS:NUMBER.
  std::map<std::string, std::string> files;  // To create inside its container.
  std::string name;                          // Of an init step.
  std::vector<Launch> init;                  // Each runs to its end first.
  friend bool operator==(const Launch&, const Launch&) = default;
};

// What the shim syncs before it lets the program run.
struct StartMarker {
  std::string boot_id;
  Pid shim;
  Started started;
  GpuUse gpus;
  bool leased = false;
  friend bool operator==(const StartMarker&, const StartMarker&) = default;
};

}  // namespace troupe
