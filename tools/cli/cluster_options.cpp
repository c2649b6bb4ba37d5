#include "tools/cli/cluster_options.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/tls/tokens.hpp"
#include "tools/cli/output.hpp"

namespace troupe {

namespace {

std::vector<GpuId> gpu_ids(const Value& option) {
  std::vector<GpuId> ids;
  for (const auto& part : split(option.text, ',')) {
    const Value entry{.kind = Value::Kind::Text, .text = part, .position = option.position};
    const GpuId id{static_cast<std::uint32_t>(read_integer({.value = entry}, 0, most_node_gpus))};
    if (std::ranges::count(ids, id) != 0) option.position.refuse(text("card {} is listed twice", id));
    ids.push_back(id);
  }
  return ids;
}

}  // namespace

ClusterFile read_cluster_file(const std::string& path) {
  return must(read_cluster(read_input(path), path == "-" ? "stdin" : path));
}

std::optional<Credential> join_token(const Arguments& arguments) {
  const std::string token =
      arguments.has("--token") ? arguments.value("--token").text : environment_variable("TROUPE_JOIN_TOKEN");
  return token.empty() ? std::nullopt : std::optional(must(read_join_token(token)));
}

std::vector<HostPort> join_addresses(const Arguments& arguments) {
  std::vector<HostPort> addresses;
  if (!arguments.has("--join")) return addresses;
  for (const auto& address : split(join(arguments.all("--join"), ","), ',')) {
    addresses.push_back(must(parse_address(address, 7421, "--join")));
  }
  return addresses;
}

LocalShape shape_of(const Arguments& arguments) {
  LocalShape shape{.nodes = arguments.get<std::uint32_t>("--nodes", {.least = 1, .most = most_local_nodes}),
                   .gpus = arguments.get<std::uint32_t>("--gpus", {.most = most_node_gpus}),
                   .cpus = arguments.get<Cpus>("--cpus", {.least = 1}),
                   .memory = arguments.get<Bytes>("--memory", {.least = 1})};
  if (arguments.has("--gpu-ids")) shape.gpu_ids = gpu_ids(arguments.value("--gpu-ids"));
  if (const auto path = arguments.get<std::string>("--config")) shape.file = read_cluster_file(*path).request;
  return shape;
}

}  // namespace troupe
