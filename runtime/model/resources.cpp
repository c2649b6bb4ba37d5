#include "runtime/model/resources.hpp"

#include "runtime/base/format.hpp"

namespace troupe {

std::string describe(Gpus gpus) { return text("{} GPU{}", gpus, gpus && gpus <= one_gpu ? "" : "s"); }
std::string describe(Cpus cpus) { return text("{} CPU{}", cpus, cpus && cpus <= one_cpu ? "" : "s"); }

std::string describe(const Resources& resources) {
  Strings parts;
  if (resources.gpus) parts.push_back(describe(resources.gpus));
  parts.push_back(describe(resources.cpus));
  if (resources.memory) parts.push_back(to_text(resources.memory));
  return join(parts, ", ");
}

std::string comma_separated(const std::vector<GpuId>& gpus) {
  Strings ids;
  for (const GpuId gpu : gpus) ids.push_back(std::to_string(gpu.value));
  return join(ids, ",");
}

}  // namespace troupe
