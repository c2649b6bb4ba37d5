#pragma once

#include "runtime/tls/certificates.hpp"

namespace troupe {

// By its signature alone, whatever its dates.
bool issued_by(const Certificate& certificate, const Certificate& authority);

}  // namespace troupe
