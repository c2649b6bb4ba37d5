#pragma once

#include "runtime/base/quantity.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/progress.hpp"

namespace troupe {

// A run that the host is asked to look at.
struct WatchedRun {
  RunKey key;
  UserName owner;  // Whose access `output` is read with.
  Monitoring monitoring;
  Time started_at;
  bool frozen = false;
  Duration frozen_for{};
  bool stopping = false;
  Bytes storage_quota;
  std::vector<FolderQuota> folder_quotas;
  std::string page_at;
  Duration usage_interval{};
  friend bool operator==(const WatchedRun&, const WatchedRun&) = default;
};

// Totals over a run's live processes and the children that they have reaped.
struct TreeUse {
  Duration cpu{};
  Bytes stored;   // Read from or written to storage.
  Bytes read;     // From anything: also the page cache and pipes.
  Bytes written;  // To anything.
  bool halted = false;
  bool blocked = false;
  std::string waits_in;
  std::optional<Bytes> disk_read;  // The two parts of `stored`, where the kernel tells them.
  std::optional<Bytes> disk_written;
  Bytes memory;
};

// Totals over the TCP connections that a run has had.
struct Traffic {
  Bytes sent;
  Bytes received;
};

// The counters of a replica's metrics page.
struct Served {
  Uptime read_at;
  std::optional<double> requests;
  std::optional<double> errors;
  std::optional<double> timed;                     // How many requests the histogram has,
  double seconds = 0;                              // how long they took together,
  std::vector<std::pair<double, double>> buckets;  // and how many took at most so long, in order.
};

// It differs after any write to the files that were looked at.
struct FolderState {
  Time newest;
  Bytes size;
  friend bool operator==(const FolderState&, const FolderState&) = default;
};

// What the host sees of a run. A part that it cannot tell is empty.
struct Reading {
  RunKey key;
  std::uint64_t log_size = 0;
  std::string log;  // What is new; of a flood, its beginning and its end.
  std::optional<TreeUse> tree;
  std::vector<CardUse> cards;  // Its real GPUs, unless it shares them.
  std::optional<FolderState> output;
  std::optional<StorageUse> storage;
  std::optional<Traffic> traffic;
  std::optional<Served> served;
};

struct ReadingRequest {
  WatchedRun subject;
  std::uint64_t log_from = 0;
};

}  // namespace troupe
