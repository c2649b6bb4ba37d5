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

// The utilisation and memory of those of these GPUs that the library knows.
std::vector<CardUse> use_of_cards(const std::vector<GpuId>& gpus);

}  // namespace troupe
