#pragma once

#include <cstdint>
#include <optional>

#include "runtime/base/result.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

struct Principal {
  UserName user;
  bool administrator = false;  // Root, or the user that the controller runs as.
};

enum class Action : std::uint8_t { ReadCluster, Submit, ReadTask, ChangeTask, Administer };

// Decides every permission. `owner` is that of the task, for an action on one.
Result<> authorize(const Principal& who, Action action, const std::optional<UserName>& owner = std::nullopt);

}  // namespace troupe
