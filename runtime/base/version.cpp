#include "runtime/base/version.hpp"

namespace troupe {

std::string_view version() { return TROUPE_VERSION; }

}  // namespace troupe
