#include "runtime/views/cluster_view.hpp"

#include <algorithm>
#include <array>

namespace troupe {
namespace {

struct HttpFault {
  Fault fault;
  std::uint32_t status;
  const char* title;
};

constexpr std::array<HttpFault, 10> http_faults{{{Fault::Internal, 500, "Internal Server Error"},
                                                 {Fault::Invalid, 400, "Bad Request"},
                                                 {Fault::Unauthenticated, 401, "Unauthorized"},
                                                 {Fault::Forbidden, 403, "Forbidden"},
                                                 {Fault::NotFound, 404, "Not Found"},
                                                 {Fault::WrongMethod, 405, "Method Not Allowed"},
                                                 {Fault::Conflict, 409, "Conflict"},
                                                 {Fault::TooLarge, 413, "Content Too Large"},
                                                 {Fault::Unavailable, 503, "Service Unavailable"},
                                                 {Fault::Storage, 507, "Insufficient Storage"}}};

template <class Key, class Member>
const HttpFault& http_fault(Key key, Member member) {
  const auto* found = std::ranges::find(http_faults, key, member);
  return found == http_faults.end() ? http_faults.front() : *found;
}

std::optional<std::string> if_any(const std::string& content) {
  return content.empty() ? std::nullopt : std::optional(content);
}

}  // namespace

Problem problem_of(const Error& error) {
  const HttpFault& http = http_fault(error.fault, &HttpFault::fault);
  return {.title = http.title, .status = http.status, .detail = error.message};
}

Error error_of(const Problem& problem) {
  return {.fault = http_fault(problem.status, &HttpFault::status).fault, .message = problem.detail};
}

std::vector<NodeListing> listings_of(const Ledger& ledger) {
  std::map<NodeName, std::vector<TaskId>> tasks;
  for (const auto& [task, placement] : ledger.holdings()) {
    for (const Slot& slot : placement) {
      if (auto& here = tasks[slot.node]; here.empty() || here.back() != task) here.push_back(task);
    }
  }
  std::vector<NodeListing> listings;
  for (const auto& [name, entry] : ledger.nodes()) {
    const Capacity& capacity = entry.node.capacity;
    const auto simulated =
        static_cast<std::uint32_t>(std::ranges::count(capacity.gpus, true, &Gpu::simulated));
    listings.push_back({.name = name,
                        .pool = entry.node.pool,
                        .status = entry.node.status,
                        .gpus = static_cast<std::uint32_t>(capacity.gpus.size()),
                        .free_gpus = static_cast<std::uint32_t>(entry.room.holds({.gpus = one_gpu})),
                        .simulated_gpus = simulated,
                        .simulated = simulated != 0,
                        .gpu_model = if_any(capacity.gpu_model),
                        .cpus = capacity.cpus,
                        .free_cpus = entry.room.free().cpus,
                        .memory = capacity.memory,
                        .free_memory = entry.room.free().memory,
                        .address = entry.node.address,
                        .network_group = if_any(entry.node.network_group),
                        .tasks = tasks[name]});
  }
  return listings;
}

const Fields& table(const NodeListing* /*type*/) {
  using T = NodeListing;
  static const auto fields = Table<T>("Node", Side::Output)
                                 .field<&T::name>("name", "Its name.")
                                 .field<&T::pool>("pool", "Its pool.")
                                 .field<&T::status>("status", "Its status.")
                                 .field<&T::gpus>("gpus", "How many GPUs it has.")
                                 .field<&T::free_gpus>("free_gpus", "Those of which no task holds any share.")
                                 .field<&T::simulated_gpus>("simulated_gpus", "Those that are only counted.")
                                 .field<&T::simulated>("simulated", "Whether there are any of those.")
                                 .field<&T::gpu_model>("gpu_model", "Their model.")
                                 .field<&T::cpus>("cpus", "How many CPUs it has.")
                                 .field<&T::free_cpus>("free_cpus", "Those that no task holds.")
                                 .field<&T::memory>("memory", "Bytes.")
                                 .field<&T::free_memory>("free_memory", "Bytes that no task has set aside.")
                                 .field<&T::address>("address", "Where its replicas are reached.")
                                 .field<&T::network_group>("network_group", "Where it is in the network.")
                                 .field<&T::tasks>("tasks", "The tasks that hold room on it.");
  return fields;
}

const Fields& table(const StatusView* /*type*/) {
  using T = StatusView;
  static const auto fields = Table<T>("Status", Side::Output)
                                 .field<&T::pid>("pid", "The controller's process.")
                                 .field<&T::version>("version", "Its version.")
                                 .field<&T::http>("http", "The URL at which it serves the API over TCP.")
                                 .field<&T::socket>("socket", "The Unix socket on which it serves the API.")
                                 .field<&T::home>("home", "The folder that holds its state.")
                                 .field<&T::cluster>("cluster", "The cluster's name.")
                                 .field<&T::mode>("mode", "local, or on-demand if it ends when idle.")
                                 .field<&T::started_at>("started_at", "When the controller started.")
                                 .field<&T::nodes>("nodes", "How many nodes there are.")
                                 .field<&T::gpus>("gpus", "How many GPUs they have.")
                                 .field<&T::tasks>("tasks", "How many live tasks have each status.");
  return fields;
}

const Fields& table(const Problem* /*type*/) {
  using T = Problem;
  static const auto fields = Table<T>("Problem", Side::Output)
                                 .field<&T::type>("type", "Always about:blank.")
                                 .field<&T::title>("title", "The name of the HTTP status.")
                                 .field<&T::status>("status", "The HTTP status.")
                                 .field<&T::detail>("detail", "The place, the cause and the fix.");
  return fields;
}

}  // namespace troupe
