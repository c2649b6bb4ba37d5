#pragma once

#include <functional>
#include <map>
#include <string>

#include "runtime/base/text.hpp"
#include "runtime/tls/secret_stream.hpp"

// How the first replica reaches the guests in the others. All of it throws Failure.
namespace troupe {

// Empty if it is not set.
std::string variable(const char* name);
std::map<std::string, std::string> all_variables();

SecretStream secure(Fd socket, SecretStream::End end);
std::size_t replica_count();
// It starts at the same time as this replica, and may not listen yet.
Fd reach(std::size_t replica);

// A request begins with its script's length in so many digits, or else with this word.
inline constexpr std::string_view step_word = "one-step";

// One process of `srun` has a connection of its own. A part of its request may take several frames.
enum class StepFrame : char {
  Words = 'a',  // Each ends in a NUL, as do the variables.
  Variables = 'e',
  Folder = 'w',
  Input = 'i',
  Gpus = 'c',  // How many it needs for itself.
  Go = 'g',
  Signal = 'k',
  Output = '1',
  Errors = '2',
  Status = 'x',
};

// Each frame is one record of TLS, so that none waits in a buffer which `poll` does not see.
void send_step_frames(SecretStream& stream, StepFrame kind, std::string_view bytes);
std::pair<StepFrame, std::string> read_step_frame(SecretStream& stream);

// Runs the process that a connection asks for, and relays its output.
void serve_step(SecretStream& stream);

// As a shell reports the status that `waitpid` gave.
int shell_status(int status);

// A file that gets output. Its folder is made if need be.
Fd open_output(const std::string& path, bool append);

}  // namespace troupe
