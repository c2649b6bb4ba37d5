#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/importers/sbatch.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {

namespace {

Result<std::int64_t> parse_count(std::string_view written) {
  constexpr std::int64_t most = 1'000'000;
  const std::int64_t count = parse_integer(trim(written)).value_or(0);
  if (count >= 1 && count <= most) return count;
  return failure(Fault::Invalid, text("{} is not a whole number from 1 to {}", in_quotes(written), most));
}

Result<std::pair<std::int64_t, std::int64_t>> parse_span(std::string_view written) {
  const Strings ends = split(written, '-');
  const auto least = parse_count(ends.front());
  const auto most = parse_count(ends.back());
  if (ends.size() <= 2 && least && most && *least <= *most && std::cmp_less_equal(*least, most_replicas)) {
    return std::pair(*least, *most);
  }
  return failure(Fault::Invalid, text("{} is not a number of nodes up to {}; write N or MIN-MAX",
                                      in_quotes(written), most_replicas));
}

std::int64_t shared_up(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

// Past the limits of a task file, which then refuses it, and short of an overflow.
constexpr std::int64_t too_many = std::int64_t{1} << 21U;
constexpr std::int64_t too_much = std::int64_t{1} << 51U;

struct Memory {
  Bytes per_node;
  Bytes per_cpu;
  Bytes per_gpu;

  [[nodiscard]] Bytes of(std::int64_t cpus, std::int64_t gpus) const {
    const Bytes each = std::max({per_node, per_cpu, per_gpu});
    const std::int64_t times = per_node ? 1 : (per_cpu ? cpus : 0) + (per_gpu ? gpus : 0);
    return times != 0 && each.value > too_much / times ? Bytes{too_much} : each * times;
  }
};

void ask_for(ResourceRequest& request, const Resources& size) {
  request.cpus = size.cpus;
  if (size.gpus) request.gpus = size.gpus;
  if (size.memory) request.memory = size.memory;
}

class Layout {
 public:
  Layout(DirectiveReader& reader, TaskRequest& task, SlurmRequest& job)
      : reader_(reader), task_(task), job_(job) {}

  void read() {
    read_hosts();
    read_gpus();
    count_nodes();
    count_tasks();
    if (per_task_) gpus_ = *per_task_ * tasks_;
    size_nodes();
    read_constraint();
    task_.spread = true;
  }

 private:
  std::optional<std::int64_t> count(const char* option) { return reader_.take(option, parse_count); }

  std::optional<std::int64_t> note(const std::optional<GpuCount>& gpus) {
    if (gpus && !gpus->model.empty()) task_.resources.gpu_model.each = {gpus->model};
    return gpus ? std::optional(gpus->count) : std::nullopt;
  }

  void read_hosts() {
    task_.exclude.each = reader_.take("exclude", expand_hosts, "exclude").value_or(Strings{});
    task_.nodes.each = reader_.take("nodelist", expand_hosts, "nodes").value_or(Strings{});
    for (const auto& [option, hosts] :
         {std::pair("exclude", &task_.exclude.each), {"nodelist", &task_.nodes.each}}) {
      const auto wrong =
          std::ranges::find_if(*hosts, [](const std::string& host) { return !check_identifier(host); });
      if (wrong != hosts->end())
        reader_.fault(option, in_quotes(*wrong) + " is not a node's name; list the nodes");
    }
  }

  // Of a list such as gpu:a100:2,lscratch:10.
  std::optional<std::int64_t> gpus_among(const char* option) {
    std::optional<std::int64_t> found;
    for (std::string entry : split(reader_.take(option).value_or("none"), ',')) {
      if (entry.starts_with("gres:") || entry.starts_with("gres/")) entry.erase(0, 5);
      std::ranges::replace(entry, '=', ':');
      const std::string kind = lower(entry.substr(0, entry.find(':')));
      const auto gpus = parse_gpu_count(kind.size() < entry.size() ? entry.substr(kind.size() + 1) : "1");
      if (kind != "gpu" && kind != "none")
        reader_.warn(option, in_quotes(entry) + " is ignored: Troupe counts only GPUs");
      if (kind != "gpu") continue;
      if (found) reader_.fault(option, "a node has GPUs of one model; ask for one kind");
      if (!gpus) reader_.fault(option, gpus.error().message);
      found = note(gpus.value_or(GpuCount{}));
    }
    return found;
  }

  void read_gpus() {
    per_node_ = gpus_among("gres");
    if (const auto other = note(reader_.take("gpus-per-node", parse_gpu_count))) per_node_ = other;
    if (const auto socket = note(reader_.take("gpus-per-socket", parse_gpu_count))) {
      if (!reader_.has("sockets-per-node"))
        reader_.fault("gpus-per-socket", "it needs --sockets-per-node; or use --gpus-per-node");
      per_node_ = *socket * count("sockets-per-node").value_or(1);
    }
    per_task_ = gpus_among("tres-per-task");
    if (const auto other = note(reader_.take("gpus-per-task", parse_gpu_count))) per_task_ = other;
    if (per_task_ > 0) job_.gpus_per_task = per_task_.value_or(0);
    gpus_ = note(reader_.take("gpus", parse_gpu_count));
  }

  void count_nodes() {
    const auto tasks = count("ntasks");
    const auto each = count("ntasks-per-node");
    const auto span = reader_.take("nodes", parse_span, "replicas");
    std::int64_t needed = std::max<std::int64_t>(std::ssize(task_.nodes.each), 1);
    if (tasks && each) needed = std::max(needed, shared_up(*tasks, *each));
    if (const std::int64_t per_node = per_node_.value_or(0); per_node > 0) {
      const std::int64_t gpus = std::max(gpus_.value_or(0), tasks.value_or(0) * per_task_.value_or(0));
      needed = std::max(needed, shared_up(gpus, per_node));
    }
    nodes_ = span ? std::clamp(needed, span->first, span->second) : needed;
    if (span && span->first != span->second) {
      reader_.warn("nodes", text("a gang has one size, so it gets {}; --replicas changes that",
                                 counted(nodes_, "node")));
    }
    if (tasks && *tasks < nodes_) {
      reader_.warn("ntasks", text("{} cannot fill {} nodes, so it gets {}, as from sbatch",
                                  counted(*tasks, "task"), nodes_, *tasks));
      nodes_ = *tasks;
    }
    if (tasks && each && *tasks > *each * nodes_) {
      reader_.fault("ntasks", text("{} tasks do not fit on {} with {} each; change one of them", *tasks,
                                   counted(nodes_, "node"), *each));
    }
    if (!task_.nodes.each.empty() && std::ssize(task_.nodes.each) < nodes_) {
      reader_.fault("nodelist", text("it must list all {} nodes, or be left out", nodes_));
    }
    if (tasks) job_.tasks = *tasks;
    if (each) task_.slots = *each;
    tasks_ = tasks.value_or(each.value_or(1) * nodes_);
    guessed_ = !span && nodes_ == 1;
  }

  // Where the GPUs say how many there are.
  void count_tasks() {
    const std::int64_t gpus = gpus_.value_or(per_node_.value_or(0) * nodes_);
    const auto for_gpu = count("ntasks-per-gpu");
    if (for_gpu && job_.tasks && gpus == 0) gpus_ = shared_up(tasks_, *for_gpu);
    if (job_.tasks || task_.slots) return;
    if (per_task_ > 0) job_.tasks = tasks_;
    if (gpus == 0) return;
    if (for_gpu) job_.tasks = tasks_ = *for_gpu * gpus;
    if (per_task_ > 0) job_.tasks = tasks_ = std::max(gpus / per_task_.value_or(1), nodes_);
  }

  // Where tasks or GPUs do not divide, the first nodes have one more.
  void size_nodes() {
    const std::int64_t all_gpus = per_node_ ? *per_node_ * nodes_ : gpus_.value_or(0);
    const auto for_task = count("cpus-per-task");
    const std::int64_t for_gpu = count("cpus-per-gpu").value_or(0);
    const std::int64_t least = count("mincpus").value_or(1);
    const Memory memory = read_memory();
    const auto size_of = [&](std::int64_t node) {
      const auto share = [&](std::int64_t total) {
        return (total / nodes_) + (node < total % nodes_ ? 1 : 0);
      };
      const std::int64_t gpus = per_task_ && !per_node_ ? share(tasks_) * *per_task_ : share(all_gpus);
      const std::int64_t cpus = std::max({share(tasks_) * for_task.value_or(1), gpus * for_gpu, least});
      return Resources{.gpus = one_gpu * std::min(gpus, too_many),
                       .cpus = one_cpu * std::min(cpus, too_many),
                       .memory = memory.of(cpus, gpus)};
    };
    if (for_task) job_.cpus_per_task = *for_task;
    const Resources first = size_of(0);
    if (guessed_ && (first.gpus > one_gpu * 8 || (tasks_ > 1 && first.cpus > one_cpu * 128))) {
      reader_.warn(reader_.has("gpus") ? "gpus" : "ntasks",
                   "with no --nodes, all of it is asked of one node; add --nodes");
    }
    if (first == size_of(nodes_ - 1) || reader_.has("exclusive") || reader_.is_overridden("replicas")) {
      task_.replicas = nodes_;
      ask_for(task_.resources, first);
      return;
    }
    for (std::int64_t node = 0; node < std::min<std::int64_t>(nodes_, most_replicas); ++node) {
      if (node == 0 || size_of(node) != size_of(node - 1)) {
        ask_for(task_.roles.emplace_back(text("size{}", task_.roles.size() + 1), RoleRequest{.replicas = 0})
                    .second.resources,
                size_of(node));
      }
      ++task_.roles.back().second.replicas;
    }
  }

  Memory read_memory() {
    Memory memory;
    bool given = false;
    for (const auto& [option, size] : {std::pair("mem", &memory.per_node),
                                       {"mem-per-cpu", &memory.per_cpu},
                                       {"mem-per-gpu", &memory.per_gpu}}) {
      const auto written = reader_.take(option, parse_slurm_size, "memory");
      if (!written) continue;
      *size = *written;
      if (std::exchange(given, true))
        reader_.fault(option, "give only one of --mem, --mem-per-cpu and --mem-per-gpu");
      if (!*size && !reader_.has("exclusive")) {
        reader_.warn(option, "it gets no memory limit, and none is set aside; --exclusive takes whole nodes");
      }
    }
    return memory;
  }

  // Sites name features as they like, but often after the GPU.
  void read_constraint() {
    static const RE2 model(
        R"((?i)(?:^|[^a-z0-9])((?:[abhv][12]00|a[1346]0|a6000|gh200|gb200|l40s?|l4|t4|p100|k80|mi[123]\d0x?))(?:$|[^a-z0-9]))");
    const auto written = reader_.take("constraint");
    if (!written) return;
    Strings models;
    for (const std::string& choice : split(*written, '|')) {
      if (std::string name; RE2::PartialMatch(choice, model, &name)) models.push_back(name);
    }
    if (models.empty() || !task_.resources.gpu_model.each.empty()) {
      reader_.warn("constraint", "ignored: nodes have no features; choose them with --pool or --gpu-model");
      return;
    }
    reader_.warn("constraint",
                 "nodes have no features, so this is read as the GPU model " + join(models, " or "));
    task_.resources.gpu_model.each = models;
  }

  DirectiveReader& reader_;
  TaskRequest& task_;
  SlurmRequest& job_;
  std::int64_t nodes_ = 1;
  std::int64_t tasks_ = 1;
  bool guessed_ = false;
  std::optional<std::int64_t> gpus_;  // In all.
  std::optional<std::int64_t> per_node_;
  std::optional<std::int64_t> per_task_;
};

}  // namespace

void read_layout(DirectiveReader& reader, TaskRequest& task, SlurmRequest& job) {
  Layout(reader, task, job).read();
}

}  // namespace troupe
