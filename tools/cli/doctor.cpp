#include <algorithm>
#include <csignal>

#include "tools/cli/cluster_options.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/doctor/examination.hpp"

namespace troupe {

namespace {

using doctor::Check;
using doctor::Level;

Value as_json(const std::vector<Check>& checks, bool ok) {
  Value list = Value::list();
  for (const Check& check : checks) {
    list.items.push_back(Value::map({{"name", Value::of(check.name)},
                                     {"level", to_value(check.level)},
                                     {"finding", Value::of(check.finding)},
                                     {"fix", to_value(if_any(check.fix))}}));
  }
  return Value::map({{"ok", Value::boolean(ok)}, {"checks", list}});
}

std::string render(const std::vector<Check>& checks) {
  const Style style = Style::of_stdout();
  std::string out;
  for (const Check& check : checks) {
    const std::string lead = text("{:<9}{:<12}", check.level, check.name);
    out += wrap(lead, check.finding, style);
    if (!check.fix.empty()) out += wrap(std::string(lead.size(), ' ') + "Fix: ", check.fix, style);
  }
  return out;
}

int examine(const Arguments& arguments) {
  // Whatever is at an address may hang up in the middle of a handshake.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const std::vector<HostPort> joins = join_addresses(arguments);
  const std::vector<Check> checks =
      diagnose(doctor::examine({.endpoint = arguments.endpoint(),
                                .joins = joins,
                                .token = joins.empty() ? std::nullopt : join_token(arguments)}));
  const auto count = [&](Level level) {
    return static_cast<std::size_t>(std::ranges::count(checks, level, &Check::level));
  };
  const std::size_t problems = count(Level::Problem);
  if (arguments.json()) {
    print_json(as_json(checks, problems == 0));
  } else {
    print(render(checks));
    note(problems != 0 ? text("Found {} and {}.", counted(problems, "problem"),
                              counted(count(Level::Warning), "warning"))
                       : "Troupe can run here.");
  }
  return problems == 0 ? 0 : 1;
}

}  // namespace

CliCommand doctor_command() {
  return {.name = "doctor",
          .summary = "Check this machine, and say how to fix what is wrong",
          .options = {{"--join", "ADDRS", "Also check that an agent could reach this controller"},
                      {"--token", "TOKEN", "And that it is this join token's; or set TROUPE_JOIN_TOKEN"}},
          .example = "troupe doctor --join head:7421",
          .run = examine};
}

}  // namespace troupe
