#include "runtime/host/machine.hpp"

#include <sched.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <set>

#include "runtime/base/text.hpp"

namespace troupe {
namespace {

std::string field(const std::string& information, std::string_view name) {
  for (const auto& line : split(information, '\n')) {
    if (line.starts_with(name)) return std::string(trim(std::string_view(line).substr(name.size())));
  }
  return "";
}

// CUDA numbers the cards that it can open in the order of their bus ids, which name the driver's folders.
// A container sees the folders of all the machine's cards, and device files only for its own.
void detect_gpus(const Path& root, Capacity& capacity) {
  std::set<Path> folders;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(root / "proc/driver/nvidia/gpus", error)) {
    folders.insert(entry.path());
  }
  for (const Path& folder : folders) {
    const std::string information = read_file(folder / "information").value_or("");
    if (!std::filesystem::exists(root / ("dev/nvidia" + field(information, "Device Minor:")), error)) {
      continue;
    }
    capacity.gpus.push_back({.id = {static_cast<std::uint32_t>(capacity.gpus.size())}});
    capacity.gpu_model = field(information, "Model:");
  }
}

}  // namespace

Capacity detect_machine(const Path& root) {
  cpu_set_t allowed;
  const auto cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                        : sysconf(_SC_NPROCESSORS_ONLN);
  Capacity capacity{.cpus = one_cpu * cpus, .memory = {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}};
  detect_gpus(root, capacity);
  return capacity;
}

Bytes disk_size(const Path& folder) {
  struct statvfs disk{};
  return {statvfs(folder.c_str(), &disk) == 0 ? static_cast<std::int64_t>(disk.f_blocks * disk.f_frsize) : 0};
}

}  // namespace troupe
