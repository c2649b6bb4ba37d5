#pragma once

#include "runtime/base/text.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

struct Verification {
  std::uint64_t tasks = 0;
  Strings problems;  // The first hundred, and then how many more there are.
};

// Checks every record against the others, each task against its events, and the indexes against all.
Verification verify_store(const Snapshot& snapshot);

}  // namespace troupe
