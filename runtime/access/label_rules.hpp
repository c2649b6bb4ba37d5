#pragma once

#include "runtime/base/result.hpp"
#include "runtime/model/config.hpp"

namespace troupe {

// Only what differs from `before` is judged, so that a new rule does not lock an old task's other labels.
Result<> check_labels(const StringMap& labels, const std::vector<LabelRule>& rules,
                      const std::optional<StringMap>& before = std::nullopt);

}  // namespace troupe
