#pragma once

#include "runtime/model/protocol.hpp"

namespace troupe {

// Of the link. schemas/link.capnp says what each changed.
inline constexpr VersionRange spoken_versions{.oldest = 1, .newest = 2};

}  // namespace troupe
