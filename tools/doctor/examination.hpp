#pragma once

#include "runtime/diagnosis/diagnosis.hpp"
#include "tools/client/endpoint.hpp"

namespace troupe::doctor {

struct Patient {
  Endpoint endpoint;
  std::vector<HostPort> joins;
  std::optional<Credential> token;  // For those.
};

// It changes nothing, and contacts only what the patient names. The process must have one thread.
Facts examine(const Patient& patient);

}  // namespace troupe::doctor
