#pragma once

#include "runtime/model/task.hpp"

namespace troupe {

// Adds to a verdict what happens next: a restart in place, a new placement, or nothing.
Verdict recover(Verdict verdict, const Recovery& budget, const std::vector<Attempt>& attempts,
                const std::vector<Replica>& replicas);

}  // namespace troupe
