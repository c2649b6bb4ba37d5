#include "runtime/base/unicode.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/views/why_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

int why(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get(task_path(arguments.operands.front()) + "/why");
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  const auto view = from_value<WhyView>(reply);
  const Style style = Style::of_stdout();
  Strings holders;
  for (const HolderView& holder : view.holders) {
    const Resources held = holder.resources.resources();
    holders.push_back(text("task {} ({}, {})", holder.task, holder.owner,
                           held.gpus ? describe(held.gpus) : describe(held)));
  }
  std::string out = render_fields(
      {{"Stage", view.stage},
       {"Reason", view.reason.value_or("")},
       {"Why", view.message},
       {"Position", view.queue_position ? text("{} in its pool's queue, for now", *view.queue_position) : ""},
       {"Held by", abridged(holders, 6)},
       {"Start", view.estimated_start
                     ? text("about {}, in {}, if tasks use their time limits and none arrives",
                            local_time(*view.estimated_start),
                            std::chrono::ceil<std::chrono::seconds>(*view.estimated_start - wall_time()))
                     : ""}},
      style);
  if (!view.last_lines.empty()) out += text("\nLast lines of replica {}:\n", or_unknown(view.replica));
  for (const auto& line : view.last_lines) out += wrap("  ", line, style);
  for (const StackView& stack : view.stacks) {
    out += text("\nPython stacks of replica {}:\n", stack.replica);
    for (const auto& line : stack.lines) out += "  " + printable(line) + "\n";
  }
  if (!view.remedies.empty()) out += "\nWhat you can do:\n";
  for (const RemedyView& remedy : view.remedies) out += wrap("  - ", remedy.message, style);
  print(out);
  return 0;
}

}  // namespace

CliCommand why_command() {
  return {.name = "why",
          .summary = "Say why a task waits, stalls or failed, and what to do",
          .operands = Operands::OneTask,
          .example = "troupe why 7",
          .run = why};
}

}  // namespace troupe
