#pragma once

#include "runtime/model/preparation.hpp"

namespace troupe {

// An authentication file for skopeo: from the owner's secret for that registry, or else from the file that
// `docker login` or `skopeo login` has left in their home on the node.
std::string credentials_for(const std::string& registry, const Prepared& prepared);

// Whose home that is; also for the agent's own user.
Account account_of(const Prepared& prepared);

}  // namespace troupe
