#include "tools/daemon/local_config.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/scheduling/placement.hpp"
#include "runtime/views/config_view.hpp"

namespace troupe {
namespace {

class Dealer {
 public:
  Dealer(const LocalShape& shape, const Capacity& machine) : machine_(machine) {
    for (const Gpu& gpu : machine.gpus) cards_.push_back(gpu.id);
    if (shape.gpu_ids) cards_ = *shape.gpu_ids;
  }

  [[nodiscard]] std::uint32_t cards() const { return static_cast<std::uint32_t>(cards_.size()); }

  std::vector<Gpu> deal(std::uint32_t count) {
    std::vector<Gpu> gpus;
    // A simulated GPU must not have the number of a real one.
    auto spare = static_cast<std::uint32_t>(machine_.gpus.size());
    while (gpus.size() < count) {
      const GpuId id = next_ < cards_.size() ? cards_[next_++] : GpuId{spare++};
      if (std::ranges::count(gpus, id, &Gpu::id) == 0) {
        gpus.push_back({.id = id, .simulated = id.value >= machine_.gpus.size()});
      }
    }
    return gpus;
  }

 private:
  const Capacity& machine_;
  std::vector<GpuId> cards_;
  std::size_t next_ = 0;
};

}  // namespace

Result<ClusterConfig> local_config(const LocalShape& shape, const Capacity& machine) {
  ClusterRequest request = shape.file.value_or(ClusterRequest{});
  if (shape.nodes && !request.nodes.empty()) {
    return failure(Fault::Invalid,
                   "--nodes: the cluster file already lists the nodes; leave one of them out");
  }
  for (std::uint32_t number = 1, count = request.nodes.empty() ? shape.nodes.value_or(1) : 0; number <= count;
       ++number) {
    request.nodes.push_back({.name = {text("n{}", number)}});
  }
  if (request.nodes.size() > most_local_nodes) {
    return failure(Fault::Invalid, text("{} nodes are over local mode's limit of {}", request.nodes.size(),
                                        most_local_nodes));
  }
  ClusterConfig config = config_of(request);
  config.described.clear();

  Dealer dealer(shape, machine);
  const auto even_share = static_cast<std::uint32_t>(dealer.cards() / request.nodes.size());
  for (const NodeRequest& node : request.nodes) {
    const std::uint32_t gpus = node.gpus.value_or(shape.gpus.value_or(even_share));
    Capacity capacity{.gpus = dealer.deal(gpus),
                      // A replica takes one CPU by default, and should not wait for it beside a free GPU.
                      .cpus = node.cpus.value_or(shape.cpus.value_or(std::max(machine.cpus, one_cpu * gpus))),
                      .memory = node.memory.value_or(shape.memory.value_or(machine.memory)),
                      .disk = machine.disk};
    capacity.gpu_model =
        node.gpu_model.value_or(std::ranges::all_of(capacity.gpus, &Gpu::simulated) ? "" : machine.gpu_model);
    config.nodes.push_back({.name = node.name,
                            .pool = node.pool.value_or(config.default_pool()),
                            .address = "127.0.0.1",
                            .network_group = node.network_group.value_or(""),
                            .capacity = std::move(capacity)});
  }
  return config;
}

Result<ClusterConfig> reshape(const ClusterConfig& current, ClusterRequest request, const Capacity& machine) {
  const ClusterConfig wanted = config_of(request);
  const bool keep_all = request.nodes.empty();
  std::vector<GpuId> cards;
  for (const Node& node : current.nodes) {
    for (const Gpu& gpu : node.capacity.gpus) {
      if (!gpu.simulated) cards.push_back(gpu.id);
    }
    if (keep_all) {
      request.nodes.push_back({.name = node.name,
                               .pool = wanted.has_pool(node.pool) ? node.pool : wanted.default_pool(),
                               .network_group = node.network_group});
    }
    const auto entry = std::ranges::find(request.nodes, node.name, &NodeRequest::name);
    if (entry == request.nodes.end()) continue;
    const NodeRequest had = description_of(node);
    const auto keep = [&](auto member) {
      if (!((*entry).*member)) (*entry).*member = had.*member;
    };
    keep(&NodeRequest::gpus);
    keep(&NodeRequest::gpu_model);
    keep(&NodeRequest::cpus);
    keep(&NodeRequest::memory);
  }
  // Cards that the cluster was not given may be another cluster's.
  return local_config({.file = std::move(request), .gpu_ids = std::move(cards)}, machine);
}

namespace {

void enlarge(Capacity& capacity, const TaskPlan& plan) {
  Resources total;
  for (const Role& role : plan.roles) {
    const Resources each{.gpus = one_gpu * role.resources.cards(),
                         .cpus = role.resources.cpus,
                         .memory = role.resources.memory};
    if (plan.footprint.spread) total = most_of(total, each);
    if (!plan.footprint.spread) total += each * role.replicas;
    if (capacity.gpu_model.empty() && !role.gpu_models.empty()) capacity.gpu_model = role.gpu_models.front();
  }
  while (std::cmp_less(capacity.gpus.size(), std::min<std::int64_t>(total.gpus / one_gpu, most_node_gpus))) {
    const GpuId next{capacity.gpus.empty() ? 0 : std::ranges::max(capacity.gpus, {}, &Gpu::id).id.value + 1};
    capacity.gpus.push_back({.id = next, .simulated = true});
  }
  capacity.cpus = std::max(capacity.cpus, std::min(total.cpus, one_cpu * 1'000'000));
  capacity.memory = std::max(capacity.memory, total.memory);
}

}  // namespace

bool grow_to_fit(ClusterConfig& config, const TaskPlan& plan) {
  std::vector<Node> nodes;
  std::ranges::copy_if(config.nodes, std::back_inserter(nodes),
                       [&](const Node& node) { return node.pool == plan.pool; });
  if (nodes.empty() || could_hold(nodes, plan)) return false;
  std::uint32_t missing = plan.footprint.spread ? plan.replica_count() : 1;
  const std::vector<NodeName>& chosen = plan.footprint.nodes;
  const auto may_use = [&](const NodeName& name) {
    return std::ranges::count(plan.exclude, name) == 0 &&
           (chosen.empty() || std::ranges::count(chosen, name) != 0);
  };
  const std::vector<Node> before = config.nodes;
  for (Node& node : config.nodes) {
    if (missing == 0 || node.pool != plan.pool || !may_use(node.name)) continue;
    enlarge(node.capacity, plan);
    --missing;
  }
  const bool adds = plan.footprint.spread && chosen.empty();
  for (std::size_t number = 1; adds && missing > 0 && config.nodes.size() < most_local_nodes; ++number) {
    Node node = nodes.front();
    node.name = {text("n{}", number)};
    if (std::ranges::count(config.nodes, node.name, &Node::name) != 0) continue;
    enlarge(node.capacity, plan);
    config.nodes.push_back(std::move(node));
    --missing;
  }
  return config.nodes != before;
}

}  // namespace troupe
