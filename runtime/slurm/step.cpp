#include "runtime/slurm/step.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/slurm/notation.hpp"
#include "runtime/slurm/options.hpp"

namespace troupe {

namespace {

constexpr std::int64_t most_processes = 65536;

constexpr auto of_the_node = name_list("CUDA_VISIBLE_DEVICES", "SLURMD_NODENAME", "SLURM_CPUS_ON_NODE",
                                       "SLURM_GPUS_ON_NODE", "SLURM_TOPOLOGY_ADDR", "SLURM_TMPDIR");

std::string value_in(const Variables& env, const std::string& name) {
  const auto found = env.find(name);
  return found == env.end() ? "" : found->second;
}

[[noreturn]] void refuse(const std::string& problem) { throw Failure(Fault::Invalid, problem); }

class Planner {
 public:
  Planner(std::span<const std::string> words, const Variables& env, std::size_t number)
      : env_(env), hosts_(split(value_in(env, "TROUPE_HOSTS"), ',')), number_(number) {
    while (!words.empty() && words.front().starts_with('-') && words.front() != "--") {
      for (SlurmOption& option : must(take_slurm_option(words, SlurmCommand::Srun))) {
        options_[option.name == "tasks-per-node" ? "ntasks-per-node" : option.name] = std::move(option.value);
      }
    }
    step_.argv.assign(words.begin() + (!words.empty() && words.front() == "--" ? 1 : 0), words.end());
    if (step_.argv.empty()) refuse("there is no command to run");
  }

  JobStep run() {
    check_support();
    step_.env = exported();
    step_.folder = value_in(options_, "chdir");
    step_.output = value_in(options_, "output");
    step_.error = value_in(options_, "error");
    step_.input = value_in(options_, "input");
    step_.append = value_in(options_, "open-mode") == "append";
    step_.label = has("label");
    step_.unbuffered = has("unbuffered");
    step_.kill_on_bad_exit = has("kill-on-bad-exit") ? options_["kill-on-bad-exit"] != "0"
                                                     : value_in(env_, "SLURM_KILL_BAD_EXIT") == "1";
    lay_out(choose_nodes());
    return std::move(step_);
  }

 private:
  [[nodiscard]] bool has(const char* option) const { return options_.contains(option); }

  // 0 if neither is given. Of a range, its start.
  [[nodiscard]] std::int64_t count(const char* option, const char* otherwise = "") const {
    const std::string written = has(option) ? options_.at(option) : value_in(env_, otherwise);
    const std::int64_t number = parse_integer(split(written, '-').front()).value_or(-1);
    if (written.empty() && !has(option)) return 0;
    if (number < 0 || number > most_processes) {
      refuse(text("--{}: {} is not a number up to {}", option, in_quotes(written), most_processes));
    }
    return number;
  }

  void check_support() {
    for (const auto& [name, value] : options_) {
      if (name == "container-image" || name == "container") {
        refuse(text("--{}: a step cannot have a container of its own; give the task --image", name));
      }
      if (name == "multi-prog" || name == "pty" || name.ends_with("prolog") || name.ends_with("epilog")) {
        refuse(text("--{} is not supported by Troupe's srun; remove it", name));
      }
      if (name == "time") step_.warnings.emplace_back("--time is ignored: only the task has a time limit");
      if (name == "mpi" && value != "none") {
        step_.warnings.emplace_back("--mpi is ignored: start an MPI program with mpirun");
      }
    }
    if (std::ranges::count(step_.argv, ":") != 0)
      refuse("heterogeneous steps are not supported; use one srun for each");
  }

  [[nodiscard]] Variables exported() const {
    const Strings parts = split(has("export") ? options_.at("export") : "ALL", ',');
    Variables env = env_;
    if (std::ranges::count(parts, "all", lower) == 0) {
      std::erase_if(env, [&](const auto& each) {
        return !each.first.starts_with("SLURM") && !each.first.starts_with("TROUPE_") &&
               each.first != "PATH" && std::ranges::count(parts, each.first) == 0;
      });
    }
    for (const std::string& part : parts) {
      if (const auto equals = part.find('='); equals != std::string::npos)
        env[part.substr(0, equals)] = part.substr(equals + 1);
    }
    return env;
  }

  [[nodiscard]] std::vector<std::size_t> listed(const char* option) const {
    std::vector<std::size_t> nodes;
    for (const std::string& host : must(expand_hosts(value_in(options_, option)))) {
      const auto found = std::ranges::find(hosts_, host);
      if (found == hosts_.end()) {
        refuse(
            text("--{}: {} is not among the job's nodes, {}", option, in_quotes(host), abridged(hosts_, 8)));
      }
      nodes.push_back(static_cast<std::size_t>(found - hosts_.begin()));
    }
    return nodes;
  }

  std::vector<std::size_t> choose_nodes() {
    std::vector<std::size_t> nodes = listed("nodelist");
    const std::vector<std::size_t> excluded = listed("exclude");
    auto wanted = static_cast<std::size_t>(count("nodes"));
    if (wanted == 0) wanted = nodes.empty() ? hosts_.size() - excluded.size() : nodes.size();
    if (has("ntasks")) wanted = std::min(wanted, static_cast<std::size_t>(count("ntasks")));
    // Steps that run side by side take the nodes in turn.
    const bool in_turn = has("exclusive") || has("exact");
    const std::size_t first =
        in_turn && !has("relative") ? number_ * wanted : static_cast<std::size_t>(count("relative"));
    for (std::size_t step = 0; step < hosts_.size() && nodes.size() < wanted; ++step) {
      const std::size_t node = (first + step) % hosts_.size();
      if (std::ranges::count(nodes, node) + std::ranges::count(excluded, node) == 0) nodes.push_back(node);
    }
    if (wanted == 0 || nodes.size() < wanted) {
      refuse(text("it asks for {}, and the job has {}", counted(wanted, "node"), hosts_.size()));
    }
    nodes.resize(wanted);
    std::ranges::sort(nodes);
    return nodes;
  }

  [[nodiscard]] std::int64_t process_count(std::int64_t nodes) const {
    if (has("ntasks")) return count("ntasks");
    const std::int64_t each = count("ntasks-per-node", "SLURM_NTASKS_PER_NODE");
    const std::int64_t of_job = count("ntasks", "SLURM_NTASKS");
    if (has("ntasks-per-node") || of_job == 0) return std::max<std::int64_t>(each, 1) * nodes;
    return std::max(each == 0 ? of_job : std::min(of_job, each * nodes), nodes);
  }

  [[nodiscard]] std::int64_t gpus_of_each(std::int64_t processes, std::int64_t nodes) const {
    const std::int64_t on_node = count("", "SLURM_GPUS_ON_NODE");
    const std::int64_t most_on_node = (processes + nodes - 1) / nodes;
    std::string written =
        has("gpus-per-task") ? options_.at("gpus-per-task") : value_in(env_, "SLURM_GPUS_PER_TASK");
    if (most_on_node == 1 && has("gpus-per-node")) written = options_.at("gpus-per-node");
    if (most_on_node == 1 && value_in(options_, "gres").starts_with("gpu:"))
      written = options_.at("gres").substr(4);
    if (processes == 1 && has("gpus")) written = options_.at("gpus");
    const std::int64_t gpus = written.empty() ? 0 : must(parse_gpu_count(written)).count;
    if (gpus * most_on_node > on_node) {
      refuse(text("it asks for {} on a node, and the job has {} there", counted(gpus * most_on_node, "GPU"),
                  on_node));
    }
    return gpus == on_node || has("overlap") || value_in(options_, "gpu-bind") == "none" ? 0 : gpus;
  }

  void lay_out(const std::vector<std::size_t>& nodes) {
    const auto node_count = std::ssize(nodes);
    const std::int64_t total = process_count(node_count);
    if (total > most_processes) refuse(text("{} processes are over the limit of {}", total, most_processes));
    step_.gpus = gpus_of_each(total, node_count);
    const bool cyclic = value_in(options_, "distribution").starts_with("cyclic");
    step_.processes.resize(static_cast<std::size_t>(total));
    Strings names;
    Strings shares;
    for (std::int64_t place = 0, next = 0; place < node_count; ++place) {
      const std::size_t node = nodes[static_cast<std::size_t>(place)];
      const std::int64_t share = (total / node_count) + (place < total % node_count ? 1 : 0);
      names.push_back(hosts_.at(node));
      shares.push_back(std::to_string(share));
      for (std::int64_t local = 0; local < share; ++local, ++next) {
        const std::int64_t rank = cyclic ? place + (local * node_count) : next;
        step_.processes.at(static_cast<std::size_t>(rank)) = {
            .node = node,
            .own = {{"SLURM_PROCID", std::to_string(rank)},
                    {"SLURM_LOCALID", std::to_string(local)},
                    {"SLURM_NODEID", std::to_string(place)}}};
      }
    }
    describe(total, names, shares);
  }

  void describe(std::int64_t total, const Strings& names, const Strings& shares) {
    const auto set = [&](std::initializer_list<const char*> variables, const auto& value) {
      for (const char* name : variables) step_.env[name] = text("{}", value);
    };
    set({"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_STEP_NUM_TASKS"}, total);
    set({"SLURM_NNODES", "SLURM_STEP_NUM_NODES"}, names.size());
    set({"SLURM_STEP_ID", "SLURM_STEPID"}, number_);
    set({"SLURM_STEP_NODELIST"}, join(names, ","));
    const bool even = shares.size() > 1 && shares.front() == shares.back();
    set({"SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE"},
        even ? text("{}(x{})", shares.front(), shares.size()) : join(shares, ","));
    set({"SLURM_LAUNCH_NODE_IPADDR", "SLURM_SRUN_COMM_HOST"}, hosts_.front());
    if (has("ntasks-per-node")) set({"SLURM_NTASKS_PER_NODE"}, count("ntasks-per-node"));
    if (has("cpus-per-task")) set({"SLURM_CPUS_PER_TASK"}, count("cpus-per-task"));
    // torchrun hosts the rendezvous only if the endpoint is its machine's name, and it is given an address.
    StepProcess& first = step_.processes.front();
    if (first.node == 0 && !hosts_.front().starts_with("127.") && !step_.env.contains("PET_RDZV_CONF")) {
      first.own["PET_RDZV_CONF"] = "is_host=1";
    }
  }

  const Variables& env_;
  Strings hosts_;
  std::size_t number_;
  Variables options_;
  JobStep step_;
};

}  // namespace

Result<JobStep> plan_step(std::span<const std::string> words, const Variables& env, std::size_t number) {
  return guarded([&] { return Planner(words, env, number).run(); });
}

Variables on_this_node(Variables sent, const Variables& own) {
  // Unless the script has changed them.
  for (const auto& [name, source] :
       {std::pair("GLOO_SOCKET_IFNAME", "TROUPE_INTERFACE"), {"TMPDIR", "TROUPE_SCRATCH"}}) {
    if (value_in(sent, name) == value_in(sent, source) && own.contains(name)) sent[name] = own.at(name);
  }
  std::erase_if(sent, [](const auto& each) {
    return each.first.starts_with("TROUPE_") || std::ranges::count(of_the_node, each.first) != 0;
  });
  for (const auto& [name, value] : own) {
    if (name.starts_with("TROUPE_") || std::ranges::count(of_the_node, name) != 0) sent[name] = value;
  }
  return sent;
}

}  // namespace troupe
