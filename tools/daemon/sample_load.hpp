#pragma once

#include "runtime/base/time.hpp"
#include "tools/home/home.hpp"

namespace troupe {

struct SampleLoad {
  std::uint32_t nodes = 5000;
  std::uint32_t replicas = 1;  // On each node, sharing its 8 GPUs.
  Duration span = 1h;
};

struct SampleCost {
  std::uint64_t stored = 0;
  std::uint64_t dropped = 0;
  Duration cpu{};  // Of this whole process, which also makes the samples up.
};

// Runs a controller on a new home, and hands each Node the message that its agent would send every 10 s. The
// clock moves on as soon as they are stored. It throws Failure.
SampleCost bear_samples(const Home& home, const SampleLoad& load);

}  // namespace troupe
