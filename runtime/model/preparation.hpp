#pragma once

#include <optional>
#include <string>

#include "runtime/model/run.hpp"

namespace troupe {

// One resumable step of getting a replica ready.
struct PreparationStep {
  enum class Kind : std::uint8_t { CheckWorkdir, MakeFolders, ClaimPort };

  RunKey key;
  Kind kind = Kind::CheckWorkdir;
  std::string workdir;
  std::string hostfile;      // Its content.
  std::optional<Port> port;  // The one that the gang already agreed on, if any.
};

// What the steps provide; each fills in its own part.
struct Prepared {
  std::string scratch;
  std::string hostfile;  // Its path.
  std::optional<Port> port;
};

}  // namespace troupe
