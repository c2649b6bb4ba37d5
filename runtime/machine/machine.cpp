#include "runtime/machine/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <set>

#include "runtime/base/text.hpp"
#include "runtime/posix/disk_use.hpp"

namespace troupe {
namespace {

std::string field(const std::string& information, std::string_view name) {
  for (const auto& line : split(information, '\n')) {
    if (line.starts_with(name)) return std::string(trim(std::string_view(line).substr(name.size())));
  }
  return "";
}

}  // namespace

// CUDA numbers the cards that it can open in the order of their bus ids, which name the driver's folders.
// A container sees the folders of all the machine's cards, and device files only for its own.
std::vector<CardFacts> find_cards(const Path& root) {
  if (root == "/" && !nvml_cards().empty()) return nvml_cards();
  std::vector<CardFacts> cards;
  std::set<Path> folders;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(root / "proc/driver/nvidia/gpus", error)) {
    folders.insert(entry.path());
  }
  for (const Path& folder : folders) {
    const std::string information = read_file(folder / "information").value_or("");
    const std::string minor = field(information, "Device Minor:");
    if (!std::filesystem::exists(root / ("dev/nvidia" + minor), error)) continue;
    cards.push_back(
        {.card = {.id = {static_cast<std::uint32_t>(cards.size())}, .model = field(information, "Model:")},
         .uuid = field(information, "GPU UUID:"),
         .minor = static_cast<unsigned>(parse_integer(minor).value_or(0))});
  }
  return cards;
}

Capacity detect_machine(const Path& root) {
  cpu_set_t allowed;
  const auto cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                        : sysconf(_SC_NPROCESSORS_ONLN);
  Capacity capacity{.cpus = one_cpu * cpus, .memory = {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}};
  for (const CardFacts& facts : find_cards(root)) {
    capacity.gpus.push_back({.id = facts.card.id});
    if (!facts.card.model.empty()) capacity.gpu_model = facts.card.model;
  }
  return capacity;
}

Bytes disk_size(const Path& folder) { return disk_space(folder).value_or(DiskSpace{}).size; }

}  // namespace troupe
