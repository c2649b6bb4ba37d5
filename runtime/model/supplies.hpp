#pragma once

#include <map>
#include <string>

#include "runtime/model/ids.hpp"

namespace troupe {

// What a node fetches from the controller for one run, outside any mailbox and any stored state.

struct Supplies {
  std::map<std::string, std::string> secrets;
  std::string registry_login;  // USER:PASSWORD, for the task's image.
  std::string gang_key;        // The same for all replicas of an attempt.

  friend bool operator==(const Supplies&, const Supplies&) = default;
};

struct Fetch {
  // Encoded Supplies; or a piece of the task's upload, which is empty at its end.
  enum class Kind : std::uint8_t { Secrets, Upload };

  RunKey run;
  Kind kind = Kind::Secrets;
  std::uint64_t offset = 0;
};

}  // namespace troupe
