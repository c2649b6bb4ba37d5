#include "runtime/views/cluster_view.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace troupe {
namespace {

struct HttpFault {
  Fault fault;
  std::uint32_t status;
  const char* title;
};

constexpr std::array<HttpFault, 11> http_faults{{{Fault::Internal, 500, "Internal Server Error"},
                                                 {Fault::Invalid, 400, "Bad Request"},
                                                 {Fault::Unauthenticated, 401, "Unauthorized"},
                                                 {Fault::Forbidden, 403, "Forbidden"},
                                                 {Fault::NotFound, 404, "Not Found"},
                                                 {Fault::WrongMethod, 405, "Method Not Allowed"},
                                                 {Fault::Conflict, 409, "Conflict"},
                                                 {Fault::TooLarge, 413, "Content Too Large"},
                                                 {Fault::Busy, 429, "Too Many Requests"},
                                                 {Fault::Unavailable, 503, "Service Unavailable"},
                                                 {Fault::Storage, 507, "Insufficient Storage"}}};

template <class Key, class Member>
const HttpFault& http_fault(Key key, Member member) {
  const auto* found = std::ranges::find(http_faults, key, member);
  return found == http_faults.end() ? http_faults.front() : *found;
}

}  // namespace

Problem problem_of(const Error& error) {
  const HttpFault& http = http_fault(error.fault, &HttpFault::fault);
  return {.title = http.title, .status = http.status, .detail = error.message};
}

Error error_of(const Problem& problem) {
  return {.fault = http_fault(problem.status, &HttpFault::status).fault, .message = problem.detail};
}

std::vector<NodeListing> listings_of(const Ledger& ledger, const Board& board) {
  std::vector<NodeListing> listings;
  for (const NodeNumber number : ledger.nodes()) {
    const Ledger::Entry& entry = ledger[number];
    const Node& node = ledger.node(number);
    std::set<TaskId> tasks;
    for (const Holder* holder : entry.holders) tasks.insert(holder->task);
    const Capacity& capacity = node.capacity;
    const auto simulated =
        static_cast<std::uint32_t>(std::ranges::count(capacity.gpus, true, &Gpu::simulated));
    listings.push_back({.name = node.name,
                        .pool = node.pool,
                        .status = node.status,
                        .gpus = static_cast<std::uint32_t>(capacity.gpus.size()),
                        .free_gpus = static_cast<std::uint32_t>(entry.room.holds({.gpus = one_gpu})),
                        .simulated_gpus = simulated,
                        .simulated = simulated != 0,
                        .gpu_model = if_any(capacity.gpu_model),
                        .cpus = capacity.cpus,
                        .free_cpus = entry.room.free().cpus,
                        .memory = capacity.memory,
                        .free_memory = entry.room.free().memory,
                        .address = node.address,
                        .network_group = if_any(node.network_group),
                        .tasks = {tasks.begin(), tasks.end()},
                        .message = node.message,
                        .disk = capacity.disk ? std::optional(capacity.disk) : std::nullopt,
                        .version = if_any(node.profile.version),
                        .disk_level = node.profile.condition.disk,
                        .unenforced_limits = node.profile.condition.unenforced,
                        .unenforced_because = if_any(node.profile.condition.obstacle),
                        .leaves_at = node.profile.leaves_at});
    for (const Gpu& gpu : capacity.gpus) listings.back().gpu_ids.push_back(gpu.id);
    for (const Card& card : node.profile.condition.cards)
      listings.back().cards.push_back(view_of(card, board.of(node.name)->cards));
    for (const auto& [key, use, spared] : node.strays) {
      listings.back().strays.push_back({.task = key.task,
                                        .attempt = key.attempt,
                                        .replica = key.replica,
                                        .gpus = use.gpus,
                                        .spared = spared});
    }
  }
  return listings;
}

const Fields& table(const StrayView* /*type*/) {
  using T = StrayView;
  static const auto fields =
      Table<T>("Stray", Side::Output)
          .field<&T::task>("task", "The task that it was started for.")
          .field<&T::attempt>("attempt", "Its attempt.")
          .field<&T::replica>("replica", "Its index.")
          .field<&T::gpus>("gpus", "The GPUs that it keeps.")
          .field<&T::spared>("spared", "The store never knew it, so it is left alone. Any other is killed.");
  return fields;
}

const Fields& table(const TenantView* /*type*/) {
  using T = TenantView;
  static const auto fields = Table<T>("Tenant", Side::Output)
                                 .field<&T::task>("task", "Its id.")
                                 .field<&T::owner>("owner", "Whose it is.")
                                 .field<&T::gpus>("gpus", "Those of which it holds any share.");
  return fields;
}

const Fields& table(const NodeListing* /*type*/) {
  using T = NodeListing;
  static const auto fields =
      Table<T>("Node", Side::Output)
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
          .field<&T::tasks>("tasks", "The tasks that hold room on it.")
          .field<&T::message>("message", "Why it is not ready.")
          .field<&T::disk>("disk", "Bytes, of the file system that holds the scratch folders.")
          .field<&T::version>("version", "Its agent's; null in local mode.")
          .field<&T::strays>("strays", "Replicas that may still run there, though no task has them.")
          .field<&T::disk_level>("disk_level",
                                 "At Warning unused images go, and at Critical it takes no new work.")
          .field<&T::cards>("cards", "Its real GPUs, also those that have failed.")
          .field<&T::unenforced_limits>("unenforced_limits",
                                        "Of cpu, memory and gpus: those that its agent cannot enforce.")
          .field<&T::unenforced_because>("unenforced_because", "Why not.")
          .field<&T::gpu_ids>("gpu_ids", "The numbers of its GPUs.")
          .field<&T::holders>("holders", "Whose its tasks are, and which GPUs each has.")
          .field<&T::leaves_at>("leaves_at",
                                "Inside a Slurm allocation: when it evicts its tasks and leaves.");
  return fields;
}

const Fields& table(const StatusView* /*type*/) {
  using T = StatusView;
  static const auto fields =
      Table<T>("Status", Side::Output)
          .field<&T::pid>("pid", "The controller's process.")
          .field<&T::version>("version", "Its version.")
          .field<&T::http>("http", "The URL at which it serves the API over TCP.")
          .field<&T::listen>("listen", "The address at which agents join; null in local mode.")
          .field<&T::socket>("socket", "The Unix socket on which it serves the API.")
          .field<&T::home>("home", "The folder that holds its state.")
          .field<&T::cluster>("cluster", "The cluster's name.")
          .field<&T::region>("region", "Where it is.")
          .field<&T::mode>("mode", "cluster, local, or on-demand if it is local and ends when idle.")
          .field<&T::user>("user", "Whom the controller takes the caller for.")
          .field<&T::started_at>("started_at", "When the controller started.")
          .field<&T::nodes>("nodes", "How many nodes there are.")
          .field<&T::login_machines>("login_machines", "The machines that have joined to let their users in.")
          .field<&T::ready_nodes>("ready_nodes", "How many nodes take work.")
          .field<&T::gpus>("gpus", "How many GPUs all nodes have.")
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
