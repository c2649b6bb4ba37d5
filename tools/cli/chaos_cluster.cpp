#include "tools/cli/chaos_cluster.hpp"

#include "runtime/base/unicode.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/trial/replica.hpp"
#include "tools/trial/trial.hpp"
#include "tools/trial/warden.hpp"
#include "tools/trial/workload.hpp"

namespace troupe {
namespace {

// The daemons' homes are in memory, and grow with every task.
constexpr Duration longest_trial = 6h;

template <class Kind>
std::uint64_t total_of(const std::map<Kind, std::uint64_t>& counts) {
  std::uint64_t total = 0;
  for (const auto& [kind, count] : counts) total += count;
  return total;
}

template <class Kind>
std::string in_words(const std::map<Kind, std::uint64_t>& counts) {
  Strings parts;
  for (const auto& [kind, count] : counts) parts.push_back(text("{} {}", count, kind));
  return parts.empty() ? "none" : text("{}: {}", total_of(counts), join(parts, ", "));
}

template <class Kind>
Value by_name(const std::map<Kind, std::uint64_t>& counts) {
  Value map = Value::map();
  for (const auto& [kind, count] : counts) map.set(name_of(kind), to_value(count));
  return map;
}

std::string replay_of(const trial::Settings& settings) {
  return text("troupe chaos cluster --seed {} --duration {}s", settings.seed,
              thousandths(settings.duration / 1ms));
}

Value json_of(const trial::Settings& settings, const trial::Outcome& outcome) {
  Value violation;
  if (outcome.violation) {
    violation = Value::map({{"invariant", to_value(outcome.violation->invariant)},
                            {"message", to_value(outcome.violation->message)},
                            {"history", to_value(outcome.history)},
                            {"replay", to_value(replay_of(settings))},
                            {"evidence", to_value(settings.folder.string())}});
  }
  return Value::map({{"seed", to_value(settings.seed)},
                     {"duration", to_value(settings.duration)},
                     {"tasks", by_name(outcome.tasks)},
                     {"attempts", by_name(outcome.attempts)},
                     {"replicas", to_value(outcome.replicas)},
                     {"faults", by_name(outcome.faults)},
                     {"full_disk_left_out", to_value(outcome.no_full_disks)},
                     {"violation", violation}});
}

void print_outcome(const trial::Settings& settings, const trial::Outcome& outcome) {
  const Style style = Style::of_stdout();
  if (const auto& violation = outcome.violation) {
    print(text("Seed {} broke {}: {}.\n\n", settings.seed, violation->invariant,
               printable(violation->message)));
    for (const std::string& line : outcome.history) print(line + "\n");
    print("\n");
  } else {
    print(text("Seed {}: every invariant held through {} of faults.\n", settings.seed, settings.duration));
  }
  print(render_fields({{"Tasks", in_words(outcome.tasks)},
                       {"Attempts", in_words(outcome.attempts)},
                       {"Replicas", text("{}", outcome.replicas)},
                       {"Faults", in_words(outcome.faults)},
                       {"Left out", outcome.no_full_disks ? "full disks: " + *outcome.no_full_disks : ""},
                       {"Replay", outcome.violation ? replay_of(settings) : ""},
                       {"Evidence", outcome.violation ? settings.folder.string() : ""}},
                      style));
}

int conduct_and_report(trial::Settings settings, bool json) {
  std::optional<ProgressBar> bar(std::in_place, "Seconds of faults", settings.duration / 1s);
  settings.progress = [&](Duration elapsed) { bar->show(elapsed / 1s); };
  const auto outcome = guarded([&] { return trial::conduct(settings); });
  bar.reset();
  if (!outcome) return report(outcome.error());
  json ? print_json(json_of(settings, *outcome)) : print_outcome(settings, *outcome);
  return outcome->violation ? 1 : 0;
}

int chaos_cluster(const Arguments& arguments) {
  const auto seed = arguments.get<trial::Seed>("--seed");
  const Duration duration = arguments.get<Duration>("--duration").value_or(60s);
  if (!seed) throw Failure(Fault::Invalid, "--seed is needed: any whole number, such as --seed 1");
  if (duration < 1s || duration > longest_trial) {
    throw Failure(Fault::Invalid,
                  text("--duration: give from 1s to {}, and run more seeds for more", longest_trial));
  }
  if (arguments.has("--server") || arguments.has("--context")) {
    throw Failure(Fault::Invalid, "--server: this harms only a cluster that it starts itself; leave it out");
  }
  return trial::run_warded([&](const Path& folder) {
    return conduct_and_report({.seed = *seed, .duration = duration, .folder = folder}, arguments.json());
  });
}

int chaos_replica(const Arguments& arguments) {
  return trial::act_out(must(trial::parse_script(arguments.operands.front())));
}

}  // namespace

CliCommand chaos_cluster_command() {
  return {.name = "chaos cluster",
          .summary = "Start a cluster of real processes, break it, and check its guarantees",
          .options = {{"--seed", "S", "Draws the workload and the faults"},
                      {"--duration", "D", "How long the faults go on (default 60s)"}},
          .example = "troupe chaos cluster --seed 1 --duration 5m",
          .run = chaos_cluster};
}

CliCommand chaos_replica_command() {
  return {.name = trial::replica_command,
          .summary = "Act out a script and leave evidence, as a replica of `chaos cluster`",
          .operands = Operands::One,
          .operand = {"SCRIPT", nullptr, "What to do"},
          .example = "troupe chaos cluster --seed 1",
          .run = chaos_replica};
}

}  // namespace troupe
