#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/scheduling/ledger.hpp"
#include "runtime/views/surroundings_view.hpp"

namespace troupe {

struct StrayView {
  TaskId task;
  AttemptNumber attempt;
  ReplicaIndex replica;
  std::vector<GpuId> gpus;
  bool spared = false;
};

struct TenantView {
  TaskId task;
  UserName owner;
  std::vector<GpuId> gpus;
};

struct NodeListing {
  NodeName name;
  PoolName pool;
  NodeStatus status = NodeStatus::Ready;
  std::uint32_t gpus = 0;
  std::uint32_t free_gpus = 0;
  std::uint32_t simulated_gpus = 0;
  bool simulated = false;
  std::optional<std::string> gpu_model;
  Cpus cpus;
  Cpus free_cpus;
  Bytes memory;
  Bytes free_memory;
  std::string address;
  std::optional<std::string> network_group;
  std::vector<TaskId> tasks;
  std::string message;
  std::optional<Bytes> disk;
  std::optional<std::string> version;
  std::vector<StrayView> strays;
  DiskLevel disk_level = DiskLevel::Normal;
  std::vector<CardView> cards;
  Strings unenforced_limits;
  std::optional<std::string> unenforced_because;
  std::vector<GpuId> gpu_ids;
  std::vector<TenantView> holders;
  std::optional<Time> leaves_at;
};

struct StatusView {
  Pid pid;
  std::string version;
  std::string http;
  std::optional<std::string> listen;
  std::string socket;
  std::string home;
  std::string cluster;
  std::optional<std::string> region;
  std::string mode;
  UserName user;
  Time started_at;
  std::uint32_t nodes = 0;
  Strings login_machines;
  std::uint32_t ready_nodes = 0;
  std::uint32_t gpus = 0;
  Named<std::uint64_t> tasks;
};

// RFC 9457.
struct Problem {
  std::string type = "about:blank";
  std::string title;
  std::uint32_t status = 0;
  std::string detail;
};

const Fields& table(const StrayView* type);
const Fields& table(const TenantView* type);
const Fields& table(const NodeListing* type);
const Fields& table(const StatusView* type);
const Fields& table(const Problem* type);

std::vector<NodeListing> listings_of(const Ledger& ledger, const Board& board);

Problem problem_of(const Error& error);
Error error_of(const Problem& problem);

}  // namespace troupe
