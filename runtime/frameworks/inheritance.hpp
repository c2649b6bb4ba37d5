#pragma once

#include "runtime/model/plan.hpp"

namespace troupe {

// The submitter's environment, less Troupe's own variables and what belongs to that login, machine or job.
StringMap inheritable(StringMap env);

}  // namespace troupe
