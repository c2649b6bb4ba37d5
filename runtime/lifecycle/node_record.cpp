#include "runtime/lifecycle/node_record.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

// Real cards can only be held back. GPUs are made up only for a machine that never had any.
void set_gpus(Node& node, std::uint32_t count) {
  auto& gpus = node.capacity.gpus;
  if (gpus.size() > count) gpus.resize(count);
  while (!node.had_cards && gpus.size() < count) {
    gpus.push_back(
        {.id = {gpus.empty() ? 0 : std::ranges::max(gpus, {}, &Gpu::id).id.value + 1}, .simulated = true});
  }
}

bool has_gpu(const Node& node, GpuId gpu) {
  return std::ranges::count(node.capacity.gpus, gpu, &Gpu::id) != 0;
}

Node without_failed_cards(Node node) {
  // In local mode, the machine's other cards are other nodes'.
  std::vector<Card>& cards = node.profile.condition.cards;
  if (node.profile.version.empty())
    std::erase_if(cards, [&](const Card& card) { return !has_gpu(node, card.id); });
  const std::vector<GpuId> failed = node.profile.condition.cards_that_are(CardState::Failed);
  std::erase_if(node.capacity.gpus, [&](const Gpu& gpu) { return std::ranges::count(failed, gpu.id) != 0; });
  return node;
}

std::string also_closed(const Node& node) {
  if (!node.cordon.closed) return "";
  return node.cordon.draining ? "; it is also draining" : "; it is also cordoned";
}

std::string silence_of(const Node& node, const NodeCondition& condition) {
  if (condition.removed) return "it was removed, and is listed until its tasks are given up";
  std::string message = "its agent is silent";
  if (condition.doubted) message = "most nodes fell silent together, so none is given up until they return";
  if (node.lost) message = "silent for longer than node_timeout";
  if (!node.quarantine.empty()) message += "; it is also quarantined";
  return message + also_closed(node);
}

using NodeIndex = std::map<NodeName, const Node*>;

NodeIndex by_name(const std::vector<Node>& nodes) {
  NodeIndex index;
  for (const Node& node : nodes) index[node.name] = &node;
  return index;
}

// What of this slot the change takes away; empty if nothing. `used` includes the slot.
std::string loss_of(const Slot& slot, const Resources& used, const Node& before, const Node* after) {
  if (after == nullptr || after->pool != before.pool) {
    return text("node {} in pool {}", slot.node, before.pool);
  }
  for (const GpuId gpu : slot.gpus) {
    if (has_gpu(before, gpu) && !has_gpu(*after, gpu)) return text("GPU {} of node {}", gpu, slot.node);
  }
  if (after->capacity.cpus < std::min(used.cpus, before.capacity.cpus)) {
    return text("CPUs of node {}", slot.node);
  }
  if (after->capacity.memory < std::min(used.memory, before.capacity.memory)) {
    return text("memory of node {}", slot.node);
  }
  return "";
}

}  // namespace

NodeEntry entry_of(const NodeName& node, const ClusterConfig& config) {
  const auto local = std::ranges::find(config.nodes, node, &Node::name);
  const auto described = std::ranges::find(config.described, node, &NodeRequest::name);
  return {.local = local == config.nodes.end() ? nullptr : &*local,
          .described = described == config.described.end() ? nullptr : &*described};
}

Node shaped(Node node, const ClusterConfig& config) {
  const NodeEntry entry = entry_of(node.name, config);
  return shaped(std::move(node), config, entry);
}

Node shaped(Node node, const ClusterConfig& config, const NodeEntry& entry) {
  if (const Node* local = entry.local) {
    node.pool = local->pool;
    node.address = local->address;
    node.network_group = local->network_group;
    node.capacity = local->capacity;
    return without_failed_cards(std::move(node));
  }
  const Profile& profile = node.profile;
  const NodeRequest described = entry.described != nullptr ? *entry.described : NodeRequest{};
  node.had_cards = node.had_cards || !std::ranges::all_of(profile.capacity.gpus, &Gpu::simulated);
  node.pool = described.pool.value_or(config.has_pool(profile.pool) ? profile.pool : config.default_pool());
  node.address = profile.address;
  node.network_group = described.network_group.value_or(profile.network_group);
  node.capacity = profile.capacity;
  if (node.had_cards) std::erase_if(node.capacity.gpus, [](const Gpu& gpu) { return gpu.simulated; });
  if (described.gpus) set_gpus(node, *described.gpus);
  node.capacity.gpu_model = described.gpu_model.value_or(profile.capacity.gpu_model);
  node.capacity.cpus = described.cpus.value_or(profile.capacity.cpus);
  node.capacity.memory = described.memory.value_or(profile.capacity.memory);
  return without_failed_cards(std::move(node));
}

Node assessed(Node node, const NodeCondition& condition) {
  if (node.cordon.draining && !condition.busy && node.strays.empty()) node.cordon = {.closed = true};
  const bool silent = condition.contact.reach == Contact::Reach::Silent;
  node.lost = silent && (node.lost || condition.contact.lost);
  node.renumbered = node.renumbered && !condition.gpus_in_use.empty();
  std::vector<GpuId> vanished;
  for (const GpuId gpu : condition.gpus_in_use) {
    if (!has_gpu(node, gpu)) vanished.push_back(gpu);
  }
  const auto set = [&](NodeStatus status, std::string message) {
    node.status = status;
    node.message = std::move(message);
    return std::move(node);
  };
  if (silent) return set(NodeStatus::Unreachable, silence_of(node, condition));
  if (node.profile.leaves_at && condition.contact.evict && !node.cordon.deadline) {
    return set(NodeStatus::Draining, "its allocation is ending, so its tasks are evicted and it leaves");
  }
  if (!vanished.empty()) {
    return set(NodeStatus::Quarantined, "GPUs vanished under running work: " + comma_separated(vanished));
  }
  if (node.renumbered) return set(NodeStatus::Quarantined, "its cards changed under running work");
  if (!node.quarantine.empty()) return set(NodeStatus::Quarantined, node.quarantine + also_closed(node));
  if (node.profile.condition.disk == DiskLevel::Critical) {
    return set(NodeStatus::Quarantined,
               "its disk is nearly full, so it takes no new work until space is freed" + also_closed(node));
  }
  if (node.cordon.draining) {
    return set(NodeStatus::Draining,
               node.cordon.deadline
                   ? text("its tasks are evicted at {}", *node.cordon.deadline)
                   : "what runs there runs to its end, unless the drain is given a --deadline");
  }
  if (node.cordon.closed) return set(NodeStatus::Cordoned, "closed by an administrator");
  return set(NodeStatus::Ready, "");
}

Result<> check_strands(const std::vector<Task>& live, const std::vector<Node>& before,
                       const std::vector<Node>& after, const ClusterConfig& config) {
  const NodeIndex old_nodes = by_name(before);
  NodeIndex new_nodes = by_name(after);
  std::map<NodeName, Resources> used;
  for (const Task& task : live) {
    std::string loss;
    for (const PoolName& pool : task.plan->pools()) {
      if (!config.has_pool(pool)) loss = text("pool {}", pool);
    }
    for (const Replica& replica : task.replicas) {
      const Slot& slot = replica.slot;
      if (!loss.empty() || task.live_attempt() == nullptr || !old_nodes.contains(slot.node)) continue;
      used[slot.node].cpus += slot.resources.cpus;
      used[slot.node].memory += slot.resources.memory;
      loss = loss_of(slot, used[slot.node], *old_nodes.at(slot.node), new_nodes[slot.node]);
    }
    if (loss.empty()) continue;
    return failure(Fault::Conflict, text("task {} still uses {}, which this configuration lacks, so nothing "
                                         "was changed; keep that, or first stop the task",
                                         task.state.id, loss));
  }
  return {};
}

}  // namespace troupe
