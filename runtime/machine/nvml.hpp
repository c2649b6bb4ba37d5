#pragma once

#include <optional>
#include <vector>

#include "runtime/model/condition.hpp"

namespace troupe {

// NVIDIA's management library, if the machine has it. Any of these may block.

// A card, as it was when the library was loaded.
struct CardFacts {
  Card card;
  std::string uuid;
  std::optional<unsigned> minor;  // Of /dev/nvidiaN.
};

// In the order of their bus ids. Empty without the library.
const std::vector<CardFacts>& nvml_cards();

struct CardSight {
  CardUse use;
  bool has_processes = false;
  std::string fault;  // Once it has one, it keeps it.
};

// One for each card. For one thread at a time.
std::vector<CardSight> look_at_cards();

// How much of the time the busiest of these GPUs ran a kernel. Empty if the library knows none of them.
std::optional<unsigned> gpu_percent(const std::vector<GpuId>& gpus);

}  // namespace troupe
