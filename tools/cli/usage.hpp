#pragma once

#include "tools/cli/command.hpp"

// How commands are typed, for the parser, the completions and the manual page alike.
namespace troupe {

struct Operand {
  std::string name;  // "TASK", or "task|cluster" for one of those words.
  std::string help;
  bool required = true;
  bool several = false;
};

std::vector<Operand> operands_of(const CliCommand& command);
// After `--`.
bool takes_command(const CliCommand& command);

// Its own that are not hidden.
std::vector<Option> shown_options(const CliCommand& command);

// The only operand, which must be one of the words in its name.
std::string chosen_word(const Option& operand, const Arguments& arguments);

}  // namespace troupe
