#include "runtime/host/tree_use.hpp"

#include <unistd.h>

#include "runtime/posix/processes.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_processes = 1024;

void add_io(TreeUse& use, const Path& folder) {
  for (const auto& line : split(read_file(folder / "io").value_or(""), '\n')) {
    const Bytes count{parse_integer(line.substr(line.find(' ') + 1)).value_or(0)};
    if (line.starts_with("rchar")) use.read += count;
    if (line.starts_with("wchar")) use.written += count;
    if (line.starts_with("read_bytes")) use.disk_read = use.disk_read.value_or(Bytes{}) + count;
    if (line.starts_with("write_bytes")) use.disk_written = use.disk_written.value_or(Bytes{}) + count;
  }
}

}  // namespace

std::optional<TreeSight> measure_tree(Pid root) {
  static const Duration tick = Duration{1s} / sysconf(_SC_CLK_TCK);
  const std::vector<Process> processes = descendants(root.value);
  static const Bytes page{sysconf(_SC_PAGESIZE)};
  TreeSight sight;
  TreeUse& use = sight.use;
  Bytes largest;
  Path main;
  std::int64_t most_ticks = -1;
  for (std::size_t index = 0; index < std::min(processes.size(), most_processes); ++index) {
    const Path folder = Path("/proc") / std::to_string(processes[index].pid);
    const std::string stat = read_file(folder / "stat").value_or("");
    const auto name_end = stat.rfind(") ");
    if (name_end == std::string::npos) continue;
    const Strings fields = split(std::string_view(stat).substr(name_end + 2), ' ');
    if (fields.size() < 22) continue;
    const auto number = [&](std::size_t field) { return parse_integer(fields[field]).value_or(0); };
    const std::int64_t own = number(11) + number(12);
    use.cpu += tick * (own + number(13) + number(14));
    use.halted = use.halted || fields[0] == "T";
    use.blocked = use.blocked || fields[0] == "D";
    add_io(use, folder);
    use.memory += page * number(21);
    largest = std::max(largest, page * number(21));
    sight.processes.push_back({processes[index].pid});
    if (own < most_ticks) continue;
    most_ticks = own;
    main = folder;
  }
  if (main.empty()) return std::nullopt;
  use.waits_in = read_file(main / "wchan", 64).value_or("");
  if (use.waits_in == "0") use.waits_in.clear();
  use.stored = use.disk_read.value_or(Bytes{}) + use.disk_written.value_or(Bytes{});
  sight.shares_memory = (use.memory - largest) * 20 > std::max(largest, one_mebibyte * 200);
  return sight;
}

std::optional<Bytes> proportional_memory(const std::vector<Pid>& processes) {
  std::optional<Bytes> total;
  for (const Pid pid : processes) {
    for (const auto& line :
         split(read_file(Path("/proc") / std::to_string(pid.value) / "smaps_rollup").value_or(""), '\n')) {
      if (!line.starts_with("Pss:")) continue;
      const auto kibibytes = parse_integer(trim(std::string_view(line).substr(4, line.size() - 7)));
      total = total.value_or(Bytes{}) + Bytes{kibibytes.value_or(0) * 1024};
    }
  }
  return total;
}

}  // namespace troupe
