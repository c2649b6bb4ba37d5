#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

template <class Quantity>
std::optional<Quantity> unless_none(const Field& field) {
  return trim(field.raw()) == "0" ? std::nullopt : field.as<Quantity>();
}

std::optional<Bytes> read_size(const Field& field) {
  if (field.raw().ends_with('m'))
    field.warn("read as megabytes, though to Kubernetes m is a thousandth of a byte");
  return unless_none<Bytes>(field);
}

// False if it is no accelerator.
bool read_accelerator(const Field& field, ResourceRequest& out) {
  static const RE2 network("rdma|roce|sriov|mlnx|hostdev|infiniband|/ib|efa");
  static const RE2 part("mem|core|ratio");
  static const RE2 plain(R"((?:.*[/.-])?v?gpus?(?:[.-](?:shared|number|count))?|gpu\.intel\.com/.*)");
  static const RE2 named(
      R"((?:nvidia|amd)\.com/(?:gpu[-._])?(.*\d.*)|.*/gpu[-._](.+)|.*/(gaudi\d*|ascend.*|neuron.*|tpu|v\d))");
  const std::string name = lower(field.key());
  std::array<std::string, 3> models;
  if (RE2::PartialMatch(name, network)) return false;
  const bool share = name.find("gpu") != std::string::npos && RE2::PartialMatch(name, part);
  if (!share && !RE2::FullMatch(name, plain) &&
      !RE2::FullMatch(name, named, models.data(), &models[1], &models[2]))
    return false;
  const auto gpus = share ? std::optional(one_gpu) : unless_none<Gpus>(field);
  const std::string model = join({models.begin(), models.end()}, "");
  if (!gpus) return true;
  out.gpus = share ? out.gpus.value_or(one_gpu) : *gpus;
  if (share || model.starts_with("mig")) {
    field.warn("a part of a GPU is read as a whole one; --gpus 0.5 shares one");
  } else if (!model.empty()) {
    out.gpu_model.each = {model};
  }
  if (name.find('/') != std::string::npos && name.find("nvidia") == std::string::npos && !share) {
    field.warn("counted as GPUs; Troupe assigns only NVIDIA's cards to replicas");
  }
  return true;
}

// False if it does not say where to run.
bool read_choice(Draft& draft, const std::string& label, const Strings& values, bool allowed,
                 ResourceRequest& resources) {
  static const RE2 of_model(
      R"((?i).*(?:gpu[._/-]?(?:product|type|model|name|class)|accelerator(?:[_-]?type)?|gpu\.nvidia\.com/(?:class|model)|instance-gpu-name))");
  if (label == "kubernetes.io/hostname") {
    Strings& nodes = (allowed ? draft.task.nodes : draft.task.exclude).each;
    std::ranges::copy_if(values, std::back_inserter(nodes),
                         [&](const std::string& node) { return std::ranges::count(nodes, node) == 0; });
    return true;
  }
  if (!allowed || !RE2::FullMatch(label, of_model)) return label == "kubernetes.io/os";
  std::ranges::copy(values, std::back_inserter(resources.gpu_model.each));
  return true;
}

}  // namespace

ResourceRequest read_resources(const Field& resources) {
  const Field requests = resources["requests"];
  const Field limits = resources["limits"];
  const auto least_cpus = unless_none<Cpus>(requests["cpu"]);
  const auto most_cpus = unless_none<Cpus>(limits["cpu"]);
  const auto least_memory = read_size(requests["memory"]);
  const auto most_memory = read_size(limits["memory"]);
  ResourceRequest out{.cpus = least_cpus ? least_cpus : most_cpus,
                      .memory = most_memory ? most_memory : least_memory,
                      .storage = read_size(limits["ephemeral-storage"])};
  if (most_cpus != out.cpus)
    limits["cpu"].warn("ignored: the request is its share, and it may use idle cores");
  if (least_memory != out.memory) requests["memory"].warn("ignored: all of the limit is set aside");
  if (!out.storage) requests["ephemeral-storage"].warn("ignored: no disk space is set aside");
  for (const Field& side : {requests, limits}) {
    for (const Field& each : side.entries()) {
      const bool known = each.key() == "cpu" || each.key() == "memory" || each.key() == "ephemeral-storage";
      if (!known && !read_accelerator(each, out))
        each.warn("ignored: Troupe counts only GPUs, CPUs and memory");
    }
  }
  return out;
}

void read_node_choice(Draft& draft, const Field& pod, ResourceRequest& resources) {
  constexpr std::string_view advice = "ignored: nodes have no labels; choose them with --pool or --gpu-model";
  for (const Field& each : pod["nodeSelector"].entries()) {
    if (!read_choice(draft, each.key(), {each.word()}, true, resources)) each.warn(advice);
  }
  if (pod["nodeName"])
    read_choice(draft, "kubernetes.io/hostname", {pod["nodeName"].word()}, true, resources);
  if (!pod["affinity"]) return;
  for (const Field& term :
       pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
           .list()) {
    for (const Field& each : term["matchExpressions"].list()) {
      Strings values;
      for (const Field& value : each["values"].list()) values.push_back(value.word());
      const std::string test = each["operator"].raw();
      if ((test != "In" && test != "NotIn") ||
          !read_choice(draft, each["key"].raw(), values, test == "In", resources))
        each.warn(advice);
    }
  }
}

}  // namespace troupe
