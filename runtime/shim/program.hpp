#pragma once

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// For a child of the shim: closes all but its standard streams and this one, which gets a new number. A copy
// of the control socket would make a dead shim seem alive.
int keep_only(int descriptor);

// Gives a child of the shim the run's limits and user, and has it die with the shim. With `anchor`, it also
// gets what that process of the run sees of files and processes.
Result<> become_user(const Launch& launch, pid_t anchor = 0);

// A child that waits at a gate, so that its pid can be recorded before it becomes the user's program. With an
// image it stays outside the container, and ends as the program does.
struct Program {
  pid_t pid = 0;
  Fd gate;     // One byte lets it go on; closing it unwritten makes it exit.
  Fd outcome;  // It ends when the program has started, or cannot.
  Fd output;   // Its stdout and stderr.
};

Result<Program> fork_program(const Launch& launch);

struct StartOutcome {
  std::optional<Obstruction> refusal;
  pid_t program = 0;
  pid_t anchor = 0;  // None if the run has the node's own namespaces.
};

StartOutcome read_outcome(const Launch& launch, const Program& program);

}  // namespace troupe
