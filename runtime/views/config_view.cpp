#include "runtime/views/config_view.hpp"

#include <set>

#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/lifecycle/node_record.hpp"

namespace troupe {

namespace {

Value document_of(const ClusterConfig& config, const std::vector<Node>& joined) {
  ClusterRequest request{config};
  std::set<NodeName> present;
  for (const Node& node : config.nodes.empty() ? joined : config.nodes) {
    request.nodes.push_back(description_of(shaped(node, config)));
    present.insert(node.name);
  }
  for (const NodeRequest& node : config.described) {
    if (!present.contains(node.name)) request.nodes.push_back(node);
  }
  request.pools = config.pools;
  return to_value(request);
}

std::string shown(const Value& value) {
  if (value.is_null()) return "(not set)";
  return value.is_scalar() ? value.text : to_json(value);
}

void compare_keys(Value before, Value after, const std::string& subject, Strings& lines) {
  for (const Value& item : before.items) after.at(item.key);
  for (const Value& item : after.items) {
    const std::string was = shown(before.at(item.key));
    if (was != shown(item)) lines.push_back(text("~ {}{}: {} -> {}", subject, item.key, was, shown(item)));
  }
}

void compare_lists(Value before, Value after, std::string_view kind, Strings& lines) {
  std::map<std::string, Value> old;
  for (Value& entry : before.items) old[entry.at("name").text] = entry;
  for (Value& entry : after.items) {
    const std::string name = entry.at("name").text;
    if (auto known = old.extract(name)) {
      compare_keys(known.mapped(), entry, text("{} {}, ", kind, name), lines);
    } else {
      lines.push_back(text("+ {} {}", kind, name));
    }
  }
  for (const auto& [name, entry] : old) lines.push_back(text("- {} {}", kind, name));
}

}  // namespace

NodeRequest description_of(const Node& node) {
  return {.name = node.name,
          .pool = node.pool,
          .gpus = static_cast<std::uint32_t>(node.capacity.gpus.size()),
          .gpu_model = if_any(node.capacity.gpu_model),
          .cpus = node.capacity.cpus,
          .memory = node.capacity.memory,
          .network_group = if_any(node.network_group)};
}

Strings differences(const ClusterConfig& before, const ClusterConfig& after,
                    const std::vector<Node>& joined) {
  Value old_file = document_of(before, joined);
  Value new_file = document_of(after, joined);
  Strings lines;
  for (const auto& [key, kind] : {std::pair{"pools", "pool"},
                                  {"nodes", "node"},
                                  {"projects", "project"},
                                  {"volumes", "volume"},
                                  {"node_policies", "policy"}}) {
    compare_lists(old_file.at(key), new_file.at(key), kind, lines);
    old_file.erase(key);
    new_file.erase(key);
  }
  compare_keys(old_file, new_file, "", lines);
  return lines;
}

const Fields& table(const ApplyQuery* /*type*/) {
  static const auto fields =
      Table<ApplyQuery>("ApplyQuery", Side::Input)
          .field<&ApplyQuery::dry_run>("dry_run", "Check it and list the changes, but make none.");
  return fields;
}

const Fields& table(const Applied* /*type*/) {
  static const auto fields =
      Table<Applied>("Applied", Side::Output)
          .field<&Applied::applied>("applied", "False for a dry run.")
          .field<&Applied::changes>("changes", "A line for each setting, pool and node that differs.");
  return fields;
}

}  // namespace troupe
