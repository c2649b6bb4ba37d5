#include "runtime/slurm/allocation.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {

namespace {

constexpr std::int64_t most_counted = 1'000'000;
constexpr std::int64_t most_gpus = 4096;
constexpr std::int64_t last_second = 100'000'000'000;
// What Slurm makes of no limit.
constexpr Duration endless = 365 * 24h;

[[noreturn]] void refuse(const char* name, const std::string& value, std::string_view expected) {
  throw Failure(Fault::Invalid,
                text("{}: {} is not {}; leave it as Slurm sets it", name, in_quotes(value), expected));
}

std::optional<std::int64_t> within(std::string_view written, std::int64_t most) {
  const auto number = parse_integer(trim(written));
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

std::optional<std::int64_t> number_in(const VariableOf& variable, const char* name, std::int64_t most) {
  const std::string value = variable(name);
  const auto number = within(value, most);
  if (!number && !value.empty()) refuse(name, value, text("a whole number up to {}", most));
  return number;
}

// "72(x2),36" has the counts of three nodes.
std::int64_t cpus_of_node(const VariableOf& variable) {
  constexpr const char* name = "SLURM_JOB_CPUS_PER_NODE";
  const std::string value = variable(name);
  if (value.empty()) return 0;
  std::int64_t before = number_in(variable, "SLURM_NODEID", most_counted).value_or(0);
  for (const std::string& run : split(value, ',')) {
    const std::size_t mark = run.ends_with(')') ? run.find("(x") : std::string::npos;
    const auto count = within(run.substr(0, mark), most_counted);
    const auto nodes =
        within(mark == std::string::npos ? "1" : run.substr(mark + 2, run.size() - mark - 3), most_counted);
    if (!count || !nodes) break;
    if (before < *nodes) return *count;
    before -= *nodes;
  }
  refuse(name, value, "a list such as 72(x2),36 that has this node");
}

std::int64_t cpus_in(const VariableOf& variable) {
  if (const auto count = number_in(variable, "SLURM_CPUS_ON_NODE", most_counted)) return *count;
  const std::int64_t listed = cpus_of_node(variable);
  return listed != 0 ? listed : number_in(variable, "SLURM_CPUS_PER_TASK", most_counted).value_or(0);
}

// Where Slurm hides the other cards, only CUDA's variable has the numbers under which these are seen.
Strings gpus_in(const VariableOf& variable, std::optional<std::int64_t> count) {
  Strings gpus;
  if (count == 0) return gpus;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS"}) {
    const std::string value(trim(variable(name)));
    if (value == "NoDevFiles" || value == "-1") break;
    if (value.empty()) continue;
    for (const std::string& gpu : split(value, ',')) gpus.emplace_back(trim(gpu));
    return gpus;
  }
  while (std::cmp_less(gpus.size(), count.value_or(0))) gpus.push_back(std::to_string(gpus.size()));
  return gpus;
}

// 0 stands for all that the node has.
std::optional<Bytes> memory_in(const VariableOf& variable, std::int64_t cpus, std::int64_t gpus) {
  using Share = std::pair<const char*, std::int64_t>;
  for (const auto& [name, times] :
       {Share{"SLURM_MEM_PER_NODE", 1}, Share{"SLURM_MEM_PER_CPU", cpus}, Share{"SLURM_MEM_PER_GPU", gpus}}) {
    const std::string value = variable(name);
    if (value.empty() || times == 0) continue;
    const auto each = parse_slurm_size(value);
    if (!each || each->value > (one_gibibyte * most_counted).value / times) {
      refuse(name, value, "a size in MiB");
    }
    return *each ? std::optional(*each * times) : std::nullopt;
  }
  return std::nullopt;
}

Time time_of(std::int64_t seconds) { return Time{std::chrono::seconds(seconds)}; }

Term term_of(Time start, std::optional<std::int64_t> end) {
  if (!end || *end == 0 || time_of(*end) - start >= endless) return {.start = start};
  return {.start = start, .end = time_of(*end)};
}

Allocation allocation_in(const VariableOf& variable, Time now) {
  const std::int64_t cpus = cpus_in(variable);
  const auto gpus = number_in(variable, "SLURM_GPUS_ON_NODE", most_gpus);
  Allocation allocation{.job = variable("SLURM_JOB_ID"),
                        .node = variable("SLURMD_NODENAME"),
                        .first = number_in(variable, "SLURM_LOCALID", most_counted).value_or(0) == 0,
                        .cpus = cpus != 0 ? std::optional(one_cpu * cpus) : std::nullopt,
                        .gpus = gpus_in(variable, gpus)};
  if (!within(allocation.job, last_second)) refuse("SLURM_JOB_ID", allocation.job, "a job's number");
  const auto seen = std::ssize(allocation.gpus);
  allocation.bound_away = static_cast<std::size_t>(std::max(gpus.value_or(0), seen) - seen);
  allocation.memory = memory_in(variable, cpus, gpus.value_or(seen));
  if (const auto end = number_in(variable, "SLURM_JOB_END_TIME", last_second)) {
    const auto start = number_in(variable, "SLURM_JOB_START_TIME", last_second);
    allocation.term = term_of(start ? time_of(*start) : now, end);
  }
  return allocation;
}

Farewell farewell_within(Time first, Duration margin) {
  return {.evict = first,
          .stop = first + (margin / 4),
          .kill = first + (margin * 3 / 4),
          .give_up = first + (margin * 9 / 10)};
}

}  // namespace

Result<std::optional<Allocation>> read_allocation(const VariableOf& variable, Time now) {
  if (variable("SLURM_JOB_ID").empty() || !variable("TROUPE_TASK").empty()) return std::nullopt;
  return guarded([&] { return std::optional(allocation_in(variable, now)); });
}

std::optional<Term> read_term(std::string_view listing, const std::string& job) {
  for (const std::string& line : split(listing, '\n')) {
    const Strings words = split(trim(line), ' ');
    if (words.size() != 3 || words[0] != job) continue;
    const auto start = within(words[1], last_second);
    const auto end = within(words[2], last_second);
    if (start && (end || words[2] == "NONE" || words[2] == "Unknown")) return term_of(time_of(*start), end);
  }
  return std::nullopt;
}

std::optional<Farewell> farewell_for(const Term& term) {
  if (!term.end) return std::nullopt;
  const Duration margin =
      std::chrono::floor<std::chrono::seconds>(std::clamp<Duration>((*term.end - term.start) / 4, 1s, 60s));
  return farewell_within(*term.end - margin, margin);
}

Farewell farewell_at_once(const std::optional<Farewell>& planned, Time now) {
  // Slurm's KillWait is 30 s by default.
  Farewell sudden = farewell_within(now, 20s);
  if (planned && planned->evict <= now && planned->give_up <= sudden.give_up) return *planned;
  // So that it has passed on a controller whose clock is behind.
  sudden.evict -= 30s;
  return sudden;
}

}  // namespace troupe
