#include "tools/cli/usage.hpp"

#include <algorithm>

namespace troupe {

std::vector<Operand> operands_of(const CliCommand& command) {
  using enum Operands;
  const auto task = [](bool required, bool several) {
    return Operand{"TASK", "An id, or the name of your latest task of that name", required, several};
  };
  const auto own = [&](bool required, bool several) {
    return Operand{command.operand.names, command.operand.help, required, several};
  };
  switch (command.operands) {
    case None: break;
    case OneTask:
    case TaskAndCommand: return {task(true, false)};
    case Tasks: return {task(true, true)};
    case AnyTasks: return {task(false, true)};
    case FileAndCommand:
      return {{"FILE", "A task file, a manifest or an sbatch script, or - for stdin; a command may follow --",
               false}};
    case One: return {own(true, false)};
    case Optional: return {own(false, false)};
    case Several: return {own(true, true)};
    case Any: return {own(false, true)};
    case TaskAndOne: return {task(true, false), own(true, false)};
    case TaskAndSeveral: return {task(true, false), own(true, true)};
  }
  return {};
}

bool takes_command(const CliCommand& command) {
  return command.operands == Operands::FileAndCommand || command.operands == Operands::TaskAndCommand;
}

std::vector<Option> shown_options(const CliCommand& command) {
  std::vector<Option> options = command.options;
  std::erase_if(options, [](const Option& option) { return option.help == nullptr; });
  return options;
}

std::string chosen_word(const Option& operand, const Arguments& arguments) {
  const Strings words = split(operand.names, '|');
  return words.at(read_name({.value = option_value(lower(operand.help), arguments.operands.at(0))}, words));
}

}  // namespace troupe
