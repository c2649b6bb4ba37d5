#pragma once

#include "runtime/model/status.hpp"

namespace troupe {

bool may_become(Status from, Status to);

}  // namespace troupe
