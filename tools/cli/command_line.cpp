#include "tools/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fcntl.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

std::vector<CliCommand> all_commands() {
  return {run_command(),    submit_command(), ls_command(),     show_command(), logs_command(),
          events_command(), why_command(),    wait_command(),   stop_command(), rm_command(),
          up_command(),     down_command(),   status_command(), nodes_command()};
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  const std::string name = split(option.names, ',').back();
  const std::string help = option.help != nullptr ? option.help : "";
  const auto keep = [&arguments, name](const std::string& value) {
    arguments.options[name].push_back(value);
  };
  CLI::Option* added =
      option.value == nullptr
          ? app.add_flag_callback(
                option.names, [keep] { keep("true"); }, help)
          : app.add_option(option.names, help)->type_name(option.value)->take_all()->each(keep);
  if (option.help == nullptr) added->group("");
}

void add_common_options(CLI::App& app, Arguments& arguments) {
  add_option(app, {"--json", nullptr, "Print one JSON value and nothing else"}, arguments);
  add_option(app, {"--server", "URL", "Talk to this controller, with the token in TROUPE_TOKEN"}, arguments);
}

void add_command(CLI::App& app, const CliCommand& command, Arguments& arguments) {
  CLI::App& sub = *app.add_subcommand(command.name, command.summary);
  sub.footer(text("Example:\n  {}", join(split(command.example, '\n'), "\n  ")));
  if (command.operands != Operands::None) {
    const bool file = command.operands == Operands::FileAndCommand;
    CLI::Option* operands =
        sub.add_option(file ? "FILE" : "TASK", arguments.operands,
                       file ? "A task file in YAML or JSON, or - for stdin; a command may follow --"
                            : "An id, or the name of your latest task of that name");
    operands->type_name("")->required(!file);
    if (command.operands != Operands::Tasks) operands->expected(1)->allow_extra_args(false);
  }
  for (const Option& option : command.options) add_option(sub, option, arguments);
  add_common_options(sub, arguments);
}

[[noreturn]] void refuse_extra(const std::string& word, const CliCommand* command,
                               const std::vector<CliCommand>& commands) {
  Strings known;
  if (command == nullptr) {
    for (const CliCommand& each : commands) known.emplace_back(each.name);
    throw Failure(Fault::Invalid,
                  text("there is no command {}; the nearest is `{}`, and `troupe --help` lists them all",
                       in_quotes(word), nearest(word, known)));
  }
  known = {"--json", "--server", "--help"};
  for (const Option& option : command->options) known.push_back(split(option.names, ',').back());
  const std::string hint = command->operands == Operands::FileAndCommand ? "; a command goes after --" : "";
  if (!word.starts_with('-')) {
    throw Failure(Fault::Invalid, text("`{}` does not expect {}{}", command->name, in_quotes(word), hint));
  }
  const std::string option = split(word, '=').front();
  throw Failure(Fault::Invalid, text("`{}` has no option {}; the nearest is {}{}", command->name,
                                     in_quotes(option), nearest(option, known), hint));
}

int run(Strings words) {
  Arguments arguments;
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
    arguments.command.emplace(std::next(dashes), words.end());
    words.erase(dashes, words.end());
  }
  if (words.empty()) words = {"--help"};
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }

  CLI::App app("Troupe runs training tasks on GPU machines: all replicas together, or none.", "troupe");
  app.allow_extras()->require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.set_version_flag("--version", text("troupe {}", version()));
  app.footer(
      "Example:\n  troupe run --replicas 2 -- python3 train.py\n\n`troupe COMMAND --help` explains one "
      "command.");
  add_common_options(app, arguments);
  const std::vector<CliCommand> commands = all_commands();
  for (const CliCommand& command : commands) add_command(app, command, arguments);
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& error) {
    throw Failure(Fault::Invalid, text("{}; see --help", error.what()));
  }

  const auto chosen = std::ranges::find_if(
      commands, [&](const CliCommand& command) { return app.got_subcommand(command.name); });
  const CliCommand* command = chosen == commands.end() ? nullptr : &*chosen;
  if (const Strings extra = app.remaining(true); !extra.empty()) {
    refuse_extra(extra.front(), command, commands);
  }
  if (command == nullptr) throw Failure(Fault::Invalid, "a command is needed; `troupe --help` lists them");

  if (arguments.command && command->operands != Operands::FileAndCommand) {
    refuse_extra("--", command, commands);
  }
  return command->run(arguments);
}

// A file opened later must not take the number of a standard stream that the caller closed.
void fill_standard_streams() {
  for (Fd spare; (spare = open_file("/dev/null", O_RDWR)) && spare.get() <= 2;) spare.release();
}

}  // namespace

int run_command_line(std::vector<std::string> words) {
  fill_standard_streams();
  const auto status = guarded([&] { return run(std::move(words)); });
  return status ? *status : report(status.error());
}

}  // namespace troupe
