#include "tools/daemon/lodging.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/images/tool.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

Term ask_squeue(const std::string& job) {
  // The user's own SQUEUE_* filters could hide the job.
  Strings env{"SLURM_TIME_FORMAT=%s"};
  for (char** each = environ; *each != nullptr; each = std::next(each)) {
    const std::string_view variable = *each;
    if (!variable.starts_with("SQUEUE_") && !variable.starts_with("SLURM_TIME_FORMAT=")) {
      env.emplace_back(variable);
    }
  }
  if (!guarded([] { return find_tool("squeue"); }))
    throw Failure(Fault::NotFound, "squeue is not on the PATH");
  const Uptime deadline = boot_time() + 30s;
  const auto tick = [&] {
    if (boot_time() > deadline) throw Failure(Fault::TimedOut, "squeue does not answer");
  };
  const ToolResult result = run_tool(
      {.argv = {"squeue", "--noheader", "--jobs", job, "--format", squeue_format}, .env = env, .tick = tick});
  if (const auto term = read_term(result.output, job)) return *term;
  throw Failure(Fault::NotFound,
                "squeue says " + in_quotes(trim(result.succeeded ? result.output : result.errors)));
}

std::optional<Farewell> farewell_from(const Allocation& allocation, const Say& say) {
  const auto term = guarded([&] { return allocation.term ? *allocation.term : ask_squeue(allocation.job); });
  if (!term) {
    say(
        text("troupe: warning: the end of job {} is unknown, since {}; tasks of any length are accepted, "
             "unless you set SLURM_JOB_END_TIME to seconds since 1970",
             allocation.job, term.error().message));
    return std::nullopt;
  }
  const auto farewell = farewell_for(*term);
  if (farewell && farewell->evict <= wall_time()) {
    throw Failure(Fault::Conflict,
                  text("job {} ends at {}, too soon for a task; ask Slurm for a longer --time",
                       allocation.job, term->end.value_or(Time{})));
  }
  return farewell;
}

GpuId card_named(const std::string& name) {
  if (const auto number = parse_integer(name);
      number && *number >= 0 && std::cmp_less(*number, most_node_gpus)) {
    return {static_cast<std::uint32_t>(*number)};
  }
  for (const CardFacts& facts : find_cards()) {
    if (!name.empty() && facts.uuid.starts_with(name)) return facts.card.id;
  }
  throw Failure(
      Fault::Invalid,
      text("CUDA_VISIBLE_DEVICES: {} is no whole card of this machine; name the cards with --gpu-ids",
           in_quotes(name)));
}

void take_sizes(const Allocation& allocation, LocalShape& sizes, const Say& say) {
  if (!sizes.cpus) sizes.cpus = allocation.cpus;
  if (!sizes.memory) sizes.memory = allocation.memory;
  if (sizes.gpu_ids) return;
  std::vector<GpuId>& ids = sizes.gpu_ids.emplace();
  for (const std::string& name : allocation.gpus) {
    if (const GpuId id = card_named(name); std::ranges::count(ids, id) == 0) ids.push_back(id);
  }
  if (allocation.bound_away != 0) {
    say(
        text("troupe: warning: Slurm has bound {} of this node to other processes; start one agent on each "
             "node, with srun --ntasks-per-node=1",
             counted(allocation.bound_away, "GPU")));
  }
}

NodeName default_name(const Allocation& allocation) {
  constexpr std::size_t longest = 63;
  const std::string node = allocation.node.empty() ? split(host_name(), '.').front() : allocation.node;
  return {text("{}-{}", node.substr(0, longest - 1 - allocation.job.size()), allocation.job)};
}

// Its name is always the same, so that an agent which is started again finds its key and its replicas.
Home own_home(const NodeName& name) {
  if (!environment_variable("TROUPE_HOME").empty()) return {Home::locate().root / ("slurm-" + name.value)};
  const Path given = environment_variable("TMPDIR");
  const Path folder = (given.is_absolute() ? given : "/tmp") / text("troupe-{}-{}", geteuid(), name);
  must(make_folder(folder));
  struct stat found{};
  if (lstat(folder.c_str(), &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid() ||
      (found.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Failure(Fault::Conflict, text("{} is not a folder of yours alone; set TMPDIR or TROUPE_HOME to one",
                                        folder.string()));
  }
  return {folder};
}

}  // namespace

void lodge_in(const Allocation& allocation, AgentOptions& options, const Say& say) {
  if (allocation.node.empty()) {
    say(text("troupe: warning: this machine may be no node of job {}; start the agent with srun",
             allocation.job));
  }
  take_sizes(allocation, options.sizes, say);
  options.lodger = true;
  options.farewell = farewell_from(allocation, say);
  if (!options.name) options.name = default_name(allocation);
  options.home = own_home(*options.name);
}

}  // namespace troupe
