#pragma once

#include "runtime/base/text.hpp"

namespace troupe {

// The guest is what Troupe runs inside a replica, whatever its image. Each of these gives an exit status, or
// throws Failure.

// A container's first process: it starts the program, reaps orphans, and passes on no signal, since the shim
// sends each to all processes.
int run_init();

// For MPI and batch scripts: runs the commands that the first replica sends. Both ends prove that they have
// the gang's key.
int serve_commands(const std::string& address);

// Stands in for ssh: HOST COMMAND…
int send_command(const Strings& words);

// Runs a batch script as Slurm would, and serves its own node at `address`.
int run_batch(const std::string& address, const Strings& argv);

// Stand-ins for Slurm's commands.
int run_srun(const Strings& words);
int run_scontrol(const Strings& words);

}  // namespace troupe
