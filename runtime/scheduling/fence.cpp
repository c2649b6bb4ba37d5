#include "runtime/scheduling/fence.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace troupe {

namespace {

// Each outweighs all below it.
constexpr std::uint8_t is_suspect = 4;
constexpr std::uint8_t is_against_policy = 2;
constexpr std::uint8_t is_new_to_it = 1;

Strings names_in(const std::vector<NodeName>& nodes) {
  Strings names;
  names.reserve(nodes.size());
  for (const NodeName& node : nodes) names.push_back(node.value);
  return names;
}

std::vector<bool> among(const Strings& names, const Ledger& ledger) {
  std::vector<bool> listed(ledger.extent());
  for (const auto& name : names) {
    if (ledger.find_node({name}) != nullptr) listed[ledger.number_of({name})] = true;
  }
  return listed;
}

// Less the maker's, which people leave out.
Strings words_of(std::string model) {
  std::ranges::replace_if(model, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  Strings words = split(lower(model), ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word == "nvidia" || word == "tesla" || word == "geforce";
  });
  return words;
}

// A name that no node has stands for the models that have all its words: a100 for NVIDIA A100-SXM4-80GB.
std::set<std::string> models_meant(const Strings& written, const Ledger& ledger) {
  std::set<std::string> present;
  std::set<std::string> meant;
  if (written.empty()) return meant;
  for (const NodeNumber node : ledger.nodes()) present.insert(ledger[node].hardware->model);
  for (const std::string& name : written) {
    meant.insert(lower(name));
    const Strings wanted = words_of(name);
    if (present.contains(lower(name)) || wanted.empty()) continue;
    for (const std::string& model : present) {
      const Strings words = words_of(model);
      const auto has = [&](const std::string& word) { return std::ranges::count(words, word) != 0; };
      if (std::ranges::all_of(wanted, has)) meant.insert(model);
    }
  }
  return meant;
}

Bar own_bar(const Ledger::Hardware& hardware, const Bounds& bounds, const std::set<std::string>& models) {
  if (bounds.only.value_or(hardware.node.name) != hardware.node.name) return Bar::Excluded;
  if (!models.empty() && !models.contains(hardware.model)) return Bar::Model;
  const Capacity& capacity = hardware.node.capacity;
  if (bounds.whole.cpus &&
      (bounds.whole.cpus != capacity.cpus || bounds.whole.gpus != one_gpu * std::ssize(capacity.gpus))) {
    return Bar::Excluded;
  }
  const bool inside =
      bounds.group.empty() || (hardware.node.network_group + '/').starts_with(bounds.group + '/');
  return inside ? Bar::None : Bar::Group;
}

class Builder {
 public:
  Builder(Fence& fence, const Ledger& ledger) : fence_(fence), ledger_(ledger) {}

  // Whether that closed any node.
  bool bar(const Strings& names, bool listed, Bar why) {
    const std::vector<bool> named = among(names, ledger_);
    bool any = false;
    for (const NodeNumber node : ledger_.nodes()) {
      if (named[node] != listed || (fence_.bars[node] != Bar::None && fence_.bars[node] != why)) continue;
      fence_.bars[node] = why;
      any = true;
    }
    return any;
  }

  void discourage(const Strings& nodes, bool listed, std::uint8_t why) {
    if (nodes.empty()) return;
    const std::vector<bool> named = among(nodes, ledger_);
    fence_.reluctance.resize(ledger_.extent());
    for (const NodeNumber node : ledger_.nodes()) {
      if (named[node] == listed) fence_.reluctance[node] |= why;
    }
  }

  void apply(const std::vector<const NodePolicy*>& policies, PolicyMode mode) {
    // Allowances add up, but a user's own cannot add to the administrators'.
    for (const bool personal : {false, true}) {
      Strings allowed;
      Strings names;
      for (const NodePolicy* policy : policies) {
        if (policy->mode != mode || policy->personal != personal) continue;
        if (policy->effect == Effect::Deny) {
          shun(policy->nodes.each, true, mode, {policy->name});
          continue;
        }
        allowed.insert(allowed.end(), policy->nodes.each.begin(), policy->nodes.each.end());
        names.push_back(policy->name);
      }
      if (!names.empty()) shun(allowed, false, mode, names);
    }
  }

 private:
  void shun(const Strings& nodes, bool listed, PolicyMode mode, const Strings& policies) {
    if (mode == PolicyMode::Required) {
      if (bar(nodes, listed, Bar::Policy)) {
        fence_.policies.insert(fence_.policies.end(), policies.begin(), policies.end());
      }
      return;
    }
    discourage(nodes, listed, is_against_policy);
  }

  Fence& fence_;
  const Ledger& ledger_;
};

}  // namespace

Fence fence_of(Bounds bounds, const Ledger& ledger, const NodeRules& rules) {
  Fence fence{.bounds = std::move(bounds), .bars = std::vector(ledger.extent(), Bar::Absent)};
  const std::set<std::string> models = models_meant(fence.bounds.models, ledger);
  for (const NodeNumber node : ledger.nodes()) {
    fence.bars[node] = own_bar(*ledger[node].hardware, fence.bounds, models);
  }
  for (const NodeName& name : fence.bounds.exclude) {
    if (ledger.find_node(name) != nullptr) fence.bars[ledger.number_of(name)] = Bar::Excluded;
  }

  Builder builder(fence, ledger);
  if (!fence.bounds.among.empty()) builder.bar(names_in(fence.bounds.among), false, Bar::Excluded);
  std::vector<const NodePolicy*> policies;
  policies.reserve(fence.bounds.policies.size());
  for (const std::uint32_t place : fence.bounds.policies) policies.push_back(&rules.policies.at(place));
  builder.apply(policies, PolicyMode::Required);
  builder.apply(policies, PolicyMode::Preferred);
  const Leanings& leanings = fence.bounds.leanings;
  builder.bar(names_in(leanings.shun), true, Bar::Excluded);
  builder.discourage(names_in(leanings.avoid), true, is_suspect);
  builder.discourage(names_in(leanings.prefer), false, is_new_to_it);
  for (const std::uint32_t place : fence.bounds.reservations) {
    const NodeReservation& reservation = rules.reservations.at(place);
    if (builder.bar(reservation.nodes.each, true, Bar::SetAside)) {
      fence.reservations.push_back(reservation.name);
    }
  }

  for (const NodeNumber node : ledger.nodes()) {
    if (fence.bars[node] == Bar::None) fence.open.push_back(node);
  }
  return fence;
}

}  // namespace troupe
