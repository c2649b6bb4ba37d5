#include "runtime/formats/trace_file.hpp"

#include <set>

#include "runtime/base/decimal.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/cluster_file.hpp"
#include "runtime/formats/csv.hpp"
#include "runtime/formats/task_request.hpp"

namespace troupe {

namespace {

constexpr std::int64_t most_seconds = std::int64_t{200} * 365 * 24 * 3600;
// Stands for a size that the trace does not give.
constexpr std::int64_t plenty = std::int64_t{1} << 30U;

// The cell times `unit`, which must be whole if `unit` is 1.
std::optional<std::int64_t> number_in(const CsvRow& row, std::string_view column, std::int64_t unit,
                                      std::int64_t least, std::int64_t most) {
  std::string_view rest = row[column];
  if (rest.empty()) return std::nullopt;
  if (const std::size_t point = rest.find('.');
      row.may_group_with_points() && point <= 3 && rest.size() == point + 4 && rest.front() != '0') {
    row.refuse(column,
               text("the point in {} may separate thousands or decimals; leave it out, or add a 0 at the end",
                    in_quotes(rest)));
  }
  const auto number = take_decimal(rest);
  const auto value = number && rest.empty() && (unit != 1 || number->digits % number->divisor == 0)
                         ? number->times(unit)
                         : std::nullopt;
  if (!value || *value < least * unit || *value > most * unit) {
    row.refuse(column,
               text("{} is not a {}number from {} to {}; write it with no unit and no thousands separator{}",
                    in_quotes(row[column]), unit == 1 ? "whole " : "", least, most,
                    unit == 1 ? "" : ", and a point before any fraction"));
  }
  return value;
}

std::string key_in(const CsvRow& row, std::string_view column, std::set<std::string>& seen) {
  std::string key(row[column]);
  if (key.empty()) row.refuse(column, "it is empty; give each row one");
  if (lower(key) == "total" || lower(key) == "sum")
    row.refuse(column, "this is a spreadsheet's row of sums; remove it");
  if (!seen.insert(key).second) {
    row.refuse(column, in_quotes(key) + " is in an earlier row too; make it unique");
  }
  return key;
}

std::optional<Duration> time_in(const CsvRow& row, std::string_view column) {
  const auto micros = number_in(row, column, 1'000'000, 0, most_seconds);
  return micros ? std::optional(Duration{*micros}) : std::nullopt;
}

Role role_in(const CsvRow& row) {
  Role role{
      .name = "worker",
      .replicas = static_cast<std::uint32_t>(number_in(row, "replicas", 1, 1, most_replicas).value_or(1))};
  role.resources = {
      .gpus = {number_in(row, "gpus_per_replica", one_gpu.value, 0, most_node_gpus).value_or(0)},
      .cpus = {number_in(row, "cpu_milli", 1, 0, plenty).value_or(0)},
      .memory = {number_in(row, "memory_mib", one_mebibyte.value, 0, plenty).value_or(0)}};
  if (const auto gpus = parse_gpus(to_text(role.resources.gpus)); !gpus) {
    row.refuse("gpus_per_replica", gpus.error().message);
  }
  for (const auto& model : split(row["gpu_model"], '|')) {
    if (!trim(model).empty()) role.gpu_models.emplace_back(trim(model));
  }
  return role;
}

}  // namespace

Result<std::vector<Node>> read_trace_nodes(std::string_view content, const std::string& source) {
  return guarded([&] {
    std::vector<Node> nodes;
    std::set<std::string> names;
    read_csv(content, source, {"name", "gpus"}, [&](const CsvRow& row) {
      if (nodes.size() == most_nodes) {
        row.refuse("name", text("the nodes are over the limit of {}", most_nodes));
      }
      if (row["name"].find('|') != std::string_view::npos) {
        row.refuse("name", "it holds |, which joins names in the output; rename the node");
      }
      Node node{.name = {key_in(row, "name", names)},
                .network_group = std::string(row["network_group"]),
                .capacity = {.gpu_model = std::string(row["gpu_model"]),
                             .cpus = {number_in(row, "cpu_milli", 1, 0, plenty).value_or(plenty)},
                             .memory = {number_in(row, "memory_mib", one_mebibyte.value, 0, plenty)
                                            .value_or(plenty * one_mebibyte.value / 16)}}};
      const std::int64_t gpus = number_in(row, "gpus", 1, 0, most_node_gpus).value_or(0);
      for (std::uint32_t id = 0; std::cmp_less(id, gpus); ++id) {
        node.capacity.gpus.push_back({.id = {id}, .simulated = true});
      }
      nodes.push_back(std::move(node));
    });
    if (nodes.empty()) {
      throw Failure(Fault::Invalid, printable(source) + ":2: there is no node; add a row for each");
    }
    return nodes;
  });
}

Result<std::vector<TraceTask>> read_trace_tasks(std::string_view content, const std::string& source,
                                                bool timed) {
  return guarded([&] {
    std::vector<TraceTask> tasks;
    std::set<std::string> ids;
    Strings required{"id", "gpus_per_replica"};
    if (timed) required.insert(required.end(), {"submit_s", "duration_s"});
    read_csv(content, source, required, [&](const CsvRow& row) {
      tasks.push_back({.id = key_in(row, "id", ids),
                       .submit = time_in(row, "submit_s"),
                       .duration = time_in(row, "duration_s"),
                       .user = {std::string(row[row["user"].empty() ? "group" : "user"])},
                       .role = role_in(row)});
      if (timed && !tasks.back().submit) {
        row.refuse("submit_s", "it is empty; a replay needs it, though `sim pack` does not");
      }
    });
    return tasks;
  });
}

Result<std::vector<TraceFault>> read_trace_faults(std::string_view content, const std::string& source) {
  return guarded([&] {
    std::vector<TraceFault> faults;
    const Strings columns{"node", "start_s", "end_s"};
    read_csv(content, source, columns, [&](const CsvRow& row) {
      for (const std::string& column : columns) {
        if (row[column].empty()) row.refuse(column, "it is empty; give each row one");
      }
      faults.push_back({.node = std::string(row["node"]),
                        .start = time_in(row, "start_s").value_or(Duration{}),
                        .end = time_in(row, "end_s").value_or(Duration{})});
      if (faults.back().end < faults.back().start) row.refuse("end_s", "it is before start_s; swap them");
    });
    if (faults.empty())
      throw Failure(Fault::Invalid, printable(source) + ":2: there is no fault; add a row for each");
    return faults;
  });
}

}  // namespace troupe
