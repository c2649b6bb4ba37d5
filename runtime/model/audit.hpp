#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// One change, or one refusal.
struct AuditEntry {
  Time time;
  std::uint64_t serial = 0;  // It tells entries of one instant apart.
  UserName user;             // Empty if nobody was identified.
  std::string origin;
  std::string action;
  std::string subject;
  std::vector<TaskId> tasks;
  std::string details;
  std::string result = "Done";  // Or the kind of refusal.
  std::string message;

  friend bool operator==(const AuditEntry&, const AuditEntry&) = default;
};

// It travels with a command, and is stored in the same batch as the change.
using Trail = std::optional<AuditEntry>;

}  // namespace troupe
