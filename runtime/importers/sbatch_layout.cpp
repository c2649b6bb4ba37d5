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
  if (ends.size() <= 2 && least && most && *least <= *most && *least <= most_replicas)
    return std::pair(*least, *most);
  return failure(Fault::Invalid, text("{} is not a number of nodes up to {}; write N or MIN-MAX",
                                      in_quotes(written), most_replicas));
}

std::int64_t shared_up(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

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
    if (per_task_ > 0) job_.gpus_per_task = *per_task_;
    gpus_ = note(reader_.take("gpus", parse_gpu_count));
  }

  void count_nodes() {
    const auto tasks = count("ntasks");
    const auto each = count("ntasks-per-node");
    const auto span = reader_.take("nodes", parse_span, "replicas");
    std::int64_t needed = std::max<std::int64_t>(std::ssize(task_.nodes.each), 1);
    if (tasks && each) needed = std::max(needed, shared_up(*tasks, *each));
    if (gpus_ && per_node_ > 0) needed = std::max(needed, shared_up(*gpus_, *per_node_));
    if (tasks && per_task_ && per_node_ > 0)
      needed = std::max(needed, shared_up(*tasks * *per_task_, *per_node_));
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
    if (job_.tasks || task_.slots || gpus == 0) return;
    if (for_gpu) job_.tasks = tasks_ = *for_gpu * gpus;
    if (gpus_ && per_task_ > 0) job_.tasks = tasks_ = std::max(gpus / *per_task_, nodes_);
  }

  void size_nodes() {
    const std::int64_t tasks = shared_up(tasks_, nodes_);
    const std::int64_t total = per_node_ ? *per_node_ * nodes_ : gpus_.value_or(0);
    const std::int64_t gpus = shared_up(total, nodes_);
    const auto for_task = count("cpus-per-task");
    const auto for_gpu = count("cpus-per-gpu");
    const std::int64_t cpus =
        std::max({tasks * for_task.value_or(1), gpus * for_gpu.value_or(0), count("mincpus").value_or(1)});
    if (for_task) job_.cpus_per_task = *for_task;
    task_.replicas = nodes_;
    task_.resources.cpus = one_cpu * cpus;
    if (gpus > 0) task_.resources.gpus = one_gpu * gpus;
    read_memory(cpus, gpus);
    if (guessed_ && (gpus > 8 || (tasks > 1 && cpus > 128))) {
      reader_.warn(reader_.has("gpus") ? "gpus" : "ntasks",
                   "with no --nodes, all of it is asked of one node; add --nodes");
    }
    if (total % nodes_ == 0) return;
    RoleRequest rest{.replicas = static_cast<std::uint32_t>(nodes_ - (total % nodes_)),
                     .resources = {.gpus = one_gpu * (gpus - 1)}};
    task_.roles = {{"larger", {.replicas = static_cast<std::uint32_t>(total % nodes_)}},
                   {"smaller", std::move(rest)}};
    task_.replicas.reset();
  }

  void read_memory(std::int64_t cpus, std::int64_t gpus) {
    constexpr Bytes most{std::int64_t{1} << 50U};
    const char* given = nullptr;
    for (const auto& [option, times] :
         {std::pair<const char*, std::int64_t>("mem", 1), {"mem-per-cpu", cpus}, {"mem-per-gpu", gpus}}) {
      const auto size = reader_.take(option, parse_slurm_size, "memory");
      if (!size) continue;
      if (std::exchange(given, option) != nullptr)
        reader_.fault(option, "give only one of --mem, --mem-per-cpu and --mem-per-gpu");
      if (times != 0 && size->value > most.value / times) {
        reader_.fault(option, "it is over the limit of 1 PiB on a node");
      } else if (*size * times != Bytes{}) {
        task_.resources.memory = *size * times;
      } else if (!reader_.has("exclusive")) {
        reader_.warn(option, "it gets no memory limit, and none is set aside; --exclusive takes whole nodes");
      }
    }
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
