#include "tools/cli/ls.hpp"

#include <algorithm>
#include <span>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/codec/rows.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/views/row_view.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/spanning.hpp"
#include "tools/cli/task_filter.hpp"

namespace troupe {
namespace {

// CSV is for programs, so it has times in UTC and durations in seconds.
struct Cells {
  const TaskRow& task;
  Time now;
  bool plain = false;

  [[nodiscard]] std::string of(Time time) const { return plain ? to_text(time) : local_time(time); }
  [[nodiscard]] std::string of(Duration length) const {
    return plain ? to_value(length).text : to_text(length);
  }
};

std::optional<Duration> running_time(const TaskRow& task, Time now) {
  if (!task.started_at || task.status == Status::Queued) return std::nullopt;
  // JSON's times end at milliseconds, and a table is the same from either source.
  return std::chrono::floor<std::chrono::milliseconds>(task.finished_at.value_or(now)) -
         std::chrono::floor<std::chrono::milliseconds>(*task.started_at);
}

std::string pool_of(const Cells& row) {
  const TaskRow& task = row.task;
  return row.plain || task.actual_pool.value.empty() || task.actual_pool == task.pool
             ? task.pool.value
             : text("{} (for {})", task.actual_pool, task.pool);
}

std::string labels_of(const Cells& row) {
  Strings labels;
  for (const auto& [key, value] : row.task.labels) labels.push_back(text("{}={}", key, value));
  return join(labels, ",");
}

std::string time_run(const Cells& row) {
  const auto ran = running_time(row.task, row.now);
  return ran ? row.of(*ran) : unknown;
}

std::string reason_of(const Cells& row) {
  return row.task.reason == "ExitCode" && row.task.exit_code
             ? text("ExitCode {}", or_unknown(row.task.exit_code))
             : row.task.reason;
}

struct Choice {
  const char* title;
  unsigned dispensable;
  std::string (*cell)(const Cells&);
};

template <auto member>
std::string plainly(const Cells& row) {
  return text("{}", row.task.*member);
}

template <auto member>
std::string if_known(const Cells& row) {
  return (row.task.*member).empty() ? unknown : row.task.*member;
}

constexpr auto choices = std::to_array<Choice>({
    {"ID", 0, plainly<&TaskRow::id>},
    {"NAME", 0, plainly<&TaskRow::name>},
    {"OWNER", 1, plainly<&TaskRow::owner>},
    {"PROJECT", 0, if_known<&TaskRow::project>},
    {"POOL", 7, pool_of},
    {"STATUS", 0, plainly<&TaskRow::status>},
    {"PRIORITY", 8, plainly<&TaskRow::priority>},
    {"SPEC", 0, if_known<&TaskRow::spec>},
    {"TYPE", 0, plainly<&TaskRow::type>},
    {"CLASS", 0, plainly<&TaskRow::task_class>},
    {"REPLICAS", 5, plainly<&TaskRow::replicas>},
    {"GPUS", 3, plainly<&TaskRow::gpus>},
    {"LABELS", 0, labels_of},
    {"CREATED", 0, [](const Cells& row) { return row.of(row.task.created_at); }},
    {"UPDATED", 0, [](const Cells& row) { return row.of(row.task.updated_at); }},
    {"AGE", 6,
     [](const Cells& row) {
       return row.of(std::chrono::floor<std::chrono::seconds>(row.now - row.task.created_at));
     }},
    {"RAN", 2, time_run},
    {"REASON", 4, reason_of},
});

std::vector<Choice> chosen_by(const Arguments& arguments, const ListQuery& query) {
  Strings wanted = arguments.listed("--columns");
  if (wanted.empty()) {
    wanted = split(arguments.has("--csv") || arguments.has("--wide")
                       ? "id,name,owner,project,pool,status,priority,spec,created,updated,ran"
                       : "id,name,owner,status,replicas,gpus,pool,priority,age,ran,reason",
                   ',');
    if (!query.all && !query.shared && !arguments.has("--csv") && !arguments.has("--wide"))
      std::erase(wanted, "owner");
  }
  Strings known;
  for (const Choice& choice : choices) known.push_back(lower(choice.title));
  std::vector<Choice> chosen;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(known, lower(name));
    if (found == known.end()) {
      throw Failure(Fault::Invalid, text("--columns: there is no column {}; there are {}", in_quotes(name),
                                         join(known, ", ")));
    }
    chosen.push_back(choices.at(static_cast<std::size_t>(found - known.begin())));
    if (arguments.has("--columns") || arguments.has("--wide")) {
      chosen.back().dispensable = 0;
    }
  }
  return chosen;
}

// The order of the controllers, for the tasks of several.
std::pair<std::int64_t, std::string> rank_of(const TaskRow& task, SortKey sort, Time now) {
  switch (sort) {
    case SortKey::Created: return {task.created_at.time_since_epoch().count(), ""};
    case SortKey::Updated: return {task.updated_at.time_since_epoch().count(), ""};
    case SortKey::Ran: return {running_time(task, now).value_or(-1us).count(), ""};
    case SortKey::Priority: return {static_cast<std::int64_t>(task.priority), ""};
    case SortKey::Name: return {0, lower(task.name)};
    case SortKey::Owner: return {0, task.owner.value};
    case SortKey::Project: return {0, task.project};
    case SortKey::Pool: return {0, task.pool.value};
    case SortKey::Status: return {0, text("{}", task.status)};
    case SortKey::Spec: break;
  }
  return {0, task.spec};
}

void merge(std::vector<Value>& tasks, const ListQuery& query, Time now) {
  std::vector<std::pair<std::pair<std::int64_t, std::string>, Value>> ranked;
  ranked.reserve(tasks.size());
  for (const Value& task : tasks)
    ranked.emplace_back(rank_of(task_row_of(from_value<TaskView>(task)), query.sort, now), task);
  std::ranges::stable_sort(ranked, [&](const auto& a, const auto& b) {
    return query.descending() ? b.first < a.first : a.first < b.first;
  });
  tasks.resize(query.limit == 0 ? tasks.size() : std::min<std::size_t>(tasks.size(), query.limit));
  for (std::size_t index = 0; index < tasks.size(); ++index) tasks[index] = std::move(ranked[index].second);
}

// Empty from a controller that is too old to send rows.
std::optional<Page> fetch_rows(const Arguments& arguments, const std::string& query,
                               const std::function<void(const TaskRow&)>& take) {
  Client client(arguments.endpoint());
  std::string pending;
  const auto fetched = guarded([&] {
    client.stream("/task-rows" + query, [&](std::string_view piece) {
      std::ranges::for_each(must(take_rows(pending.append(piece))), take);
      return true;
    });
  });
  if (!fetched && fetched.error().fault == Fault::NotFound) return std::nullopt;
  must(fetched);
  if (!pending.empty())
    throw Failure(Fault::Unreachable, "that is not a Troupe controller: its list is cut short");
  return Page{.next_cursor = client.next_cursor()};
}

int ls(const Arguments& given) {
  Arguments arguments = given;
  if (!given.operands.empty()) arguments.options["--array"] = given.operands;
  return print_tasks(arguments, "/tasks");
}

}  // namespace

int print_tasks(const Arguments& arguments, const std::string& path) {
  const ListQuery query = query_of(arguments);
  const std::vector<Choice> chosen = chosen_by(arguments, query);
  const std::string asked = query_string(to_value(query));
  std::vector<Strings> rows;
  const auto add_row = [&, plain = arguments.has("--csv")](const TaskRow& task) {
    const Cells cells{.task = task, .now = wall_time(), .plain = plain};
    Strings& row = rows.emplace_back();
    row.reserve(chosen.size());
    for (const Choice& choice : chosen) row.push_back(choice.cell(cells));
  };
  const bool as_rows = path == "/tasks" && !arguments.json() && !arguments.has("--all-contexts");
  std::optional<Page> page = as_rows ? fetch_rows(arguments, asked, add_row) : std::nullopt;
  if (!page) page = fetch_page(arguments, path + asked);
  if (arguments.has("--all-contexts")) merge(page->items.items, query, wall_time());
  for (const Value& item :
       arguments.json() ? std::span<const Value>() : std::span<const Value>(page->items.items)) {
    add_row(task_row_of(from_value<TaskView>(item)));
  }
  std::vector<TableColumn> columns;
  for (const Choice& choice : chosen) {
    const std::string title = choice.title;
    columns.push_back({.title = title,
                       .dispensable = choice.dispensable,
                       .elastic = title == "NAME" || title == "LABELS",
                       .status = title == "STATUS"});
  }
  const std::string next = page->next_cursor;
  print_page(arguments, std::move(*page), std::move(columns), std::move(rows),
             arguments.options.empty() ? "No tasks yet. Submit one with `troupe submit -- COMMAND`."
                                       : "No task matches.");
  if (!next.empty()) note(text("There are more: --limit 0 lists all, and --cursor {} the next.", next));
  return 0;
}

CliCommand ls_command() {
  return {
      .name = "ls",
      .summary = "List your tasks, newest first",
      .operands = Operands::Optional,
      .operand = {"ARRAY", nullptr, "List the members of this array, as --array does"},
      .options = filter_options(
          {{"--sort", "KEY", "created, updated, ran, priority, name, owner, project, pool, status or spec"},
           {"--reverse", nullptr, "In the opposite order"},
           {"--limit", "N", "At most this many (default 50; 0 for all)"},
           {"--cursor", "C", "Go on where an earlier page ended"},
           {"--columns", "A,B", "These columns, such as id,name,project,labels"},
           {"--wide", nullptr, "With project, spec and times"},
           {"--csv", nullptr, "Print CSV"},
           all_contexts_option}),
      .example =
          "troupe ls --status Queued,Running --label stage=sft\ntroupe ls --all --since 7d --sort ran --csv",
      .run = ls};
}

}  // namespace troupe
