#pragma once

#include <optional>

#include "runtime/model/ids.hpp"
#include "runtime/ports/random.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// A TCP port that no other Troupe on this machine will pick while `hold` is open. The port itself stays
// unbound, because the program must be able to bind it.
struct PortClaim {
  Port port;
  Fd hold;
};

// Fails if a program or another replica has it.
Result<PortClaim> claim_given_port(Port port);

// With `agreed`, claims that port again.
Result<PortClaim> claim_port(std::optional<Port> agreed, Random& random);

}  // namespace troupe
