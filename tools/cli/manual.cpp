#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/usage.hpp"

namespace troupe {

namespace {

// One line of text that roff takes literally.
std::string roff(std::string_view content) {
  std::string out = "\\&";
  while (!content.empty()) {
    const Character next = first_character(content);
    const auto code = static_cast<std::uint32_t>(next.code.value_or('?'));
    switch (code) {
      case '\\': out += "\\e"; break;
      case '-': out += "\\-"; break;
      case '\'': out += "\\(aq"; break;
      case '`': out += "\\(ga"; break;
      case '~': out += "\\(ti"; break;
      default: out += code < 128 ? std::string(1, static_cast<char>(code)) : text("\\[u{:04X}]", code);
    }
    content.remove_prefix(next.length);
  }
  return out;
}

std::string entry(const std::string& term, std::string_view help) {
  return text(".TP\n{}\n{}\n", term, roff(help));
}

std::string bold(std::string_view content) { return text("\\fB{}\\fR", roff(content)); }
std::string italic(std::string_view content) { return text("\\fI{}\\fR", roff(content)); }

std::string entries_for(const std::vector<Option>& options) {
  std::string out;
  for (const Option& option : options) {
    const std::string names = bold(join(split(option.names, ','), ", "));
    out += entry(option.value != nullptr ? names + " " + italic(option.value) : names, option.help);
  }
  return out;
}

std::string section_for(const CliCommand& command) {
  const std::vector<Option> options = shown_options(command);
  std::string usage = text("troupe {}{}", command.name, options.empty() ? "" : " [OPTION...]");
  std::string operands;
  for (const Operand& operand : operands_of(command)) {
    const std::string word = operand.name + (operand.several ? "..." : "");
    usage += operand.required ? " " + word : text(" [{}]", word);
    operands += entry(italic(operand.name), operand.help);
  }
  if (takes_command(command)) usage += " [-- COMMAND...]";
  std::string out = text(".SS \"{}\"\n{}.\n{}{}.PP\nExample:\n.RS\n", roff(usage), roff(command.summary),
                         operands, entries_for(options));
  for (const std::string& line : split(command.example, '\n')) out += roff(line) + "\n.br\n";
  return out + ".RE\n";
}

constexpr const char* opening = R"(.nh
.ad l
.SH NAME
troupe \- run training tasks on GPU machines
.SH SYNOPSIS
.B troupe
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
Troupe starts all replicas of a task together or not at all, shares machines by quota and priority,
brings tasks back after faults, and says why a task waits, stalls or failed.
.PP
.B troupe run
needs no cluster.
.B troupe up
makes one of this machine, with a web console.
Several machines run
.B troupe controller
and
.BR "troupe agent" .
.SH OPTIONS
Every command takes these.
)";

constexpr const char* closing = R"(.SH ENVIRONMENT
.TP
.B TROUPE_HOME
The folder that holds all state; by default
.IR \(ti/.local/state/troupe .
.TP
.BR TROUPE_SERVER ", " TROUPE_TOKEN
The controller to talk to, and the token for it.
.TP
.B TROUPE_JOIN_TOKEN
The token with which an agent joins.
.TP
.B NO_COLOR
Turns colour off.
.SH "EXIT STATUS"
0 when done, 1 when refused or not found, 2 for invalid usage or an invalid file,
3 if the controller cannot be reached, and 124 when a timeout has passed.
.BR run ", " wait ", " exec " and " shell
pass on the status of what they ran.
.SH "SEE ALSO"
The manual is in
.I share/doc/troupe
under the installation's prefix, such as
.IR /usr ,
and the examples and schemas are in
.IR share/troupe .
)";

std::string manual_page() {
  std::string page = text(".TH TROUPE 1 \"\" \"troupe {}\" \"User Commands\"\n{}{}.SH COMMANDS\n", version(),
                          opening, entries_for(common_options()));
  for (const CliCommand& command : all_commands()) page += section_for(command);
  return page + closing;
}

}  // namespace

CliCommand manual_command() {
  return {.name = "manual",
          .summary = "Print the manual page, in roff",
          .example = "troupe manual | man -l -",
          .run = [](const Arguments& arguments) {
            arguments.json() ? print_json(Value::of(manual_page())) : print(manual_page());
            return 0;
          }};
}

}  // namespace troupe
