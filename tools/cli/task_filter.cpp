#include "tools/cli/task_filter.hpp"

#include <unistd.h>

#include <algorithm>
#include <span>

#include "runtime/base/format.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

bool has_filter(const Arguments& arguments) {
  return std::ranges::any_of(filter_options({}),
                             [&](const Option& option) { return arguments.has(option.names); });
}

std::string preview_of(const std::vector<TaskView>& tasks, std::size_t most) {
  std::vector<Strings> rows;
  for (const TaskView& task : std::span(tasks).first(std::min(most, tasks.size()))) {
    rows.push_back({text("{}", task.id), task.name, task.owner.value, text("{}", task.status)});
  }
  return render_table(
             {{.title = "ID"}, {.title = "NAME", .elastic = true}, {.title = "OWNER"}, {.title = "STATUS"}},
             std::move(rows), {.width = terminal_width()}) +
         (tasks.size() > most ? text("… and {} more; --dry-run lists all\n", tasks.size() - most) : "");
}

void confirm(const std::vector<TaskView>& tasks, const BatchWords& words) {
  write_bytes(STDERR_FILENO, preview_of(tasks, 20));
  const std::string deed = text("{} {}{}", words.verb, counted(tasks.size(), "task"), words.consequence);
  if (!is_terminal(STDIN_FILENO)) {
    throw Failure(Fault::Invalid,
                  text("this would {}, and there is no terminal to confirm on; add --yes", lower(deed)));
  }
  const std::string answer = lower(ask_user(deed + "? [y/N] "));
  if (answer != "y" && answer != "yes") throw Failure(Fault::Conflict, "nothing was changed");
}

std::vector<TaskView> find_filtered(Client& client, const Arguments& arguments, bool (*fits)(Status)) {
  ListQuery query = query_of(arguments);
  query.limit = 0;
  for (std::size_t index = 0; index < names(Status{}).size() && !arguments.has("--status"); ++index) {
    if (fits(static_cast<Status>(index))) query.status.push_back(static_cast<Status>(index));
  }
  auto tasks = from_value<std::vector<TaskView>>(client.get("/tasks" + query_string(to_value(query))));
  if (tasks.empty()) note("No task matches.");
  return tasks;
}

}  // namespace

std::vector<Option> filter_options(const std::vector<Option>& more) {
  std::vector<Option> all{{"--status", "S,T", "Only with one of these statuses"},
                          {"--name", "TEXT", "Only with this text in the name"},
                          {"--label", "K=V", "Only with this label; repeat to ask for several"},
                          {"--project", "PROJECT", "Only in this project"},
                          {"--pool", "POOL", "Only in this pool"},
                          {"--spec", "SPEC", "Only with this spec"},
                          {"--type", "TYPE", "Only of this workload type"},
                          {"--class", "CLASS", "Only of this class"},
                          {"--array", "TASK", "Only the members of this array"},
                          {"--since", "T", "Only created since: a time, a day, or 2d for so long ago"},
                          {"--until", "T", "Only created before that"},
                          {"--user", "USER", "That user's tasks"},
                          {"--shared", nullptr, "Those that others have shared with you"},
                          {"--all", nullptr, "Everyone's that you may see"}};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::vector<Option> batch_options(std::vector<Option> own) {
  own.insert(own.end(), {{"-y,--yes", nullptr, "Do not ask first"},
                         {"--dry-run", nullptr, "List the tasks, and change none"}});
  return filter_options(own);
}

ListQuery query_of(const Arguments& arguments) {
  auto query = from_value<ListQuery>(
      arguments.document({"name", "project", "pool", "spec", "type", "class", "user", "shared", "all", "sort",
                          "reverse", "limit", "cursor", "array"}));
  query.label = arguments.all("--label");
  query.since = arguments.past_moment("--since");
  query.until = arguments.past_moment("--until");
  for (const auto& statuses : arguments.all("--status")) {
    for (const auto& status : split(statuses, ','))
      query.status.push_back(from_value<Status>(option_value("--status", status)));
  }
  return query;
}

std::vector<TaskView> find_named(Client& client, const Strings& names, Outcomes& outcomes) {
  std::vector<TaskView> tasks;
  for (const auto& name : names) {
    outcomes.attempt([&] {
      auto task = from_value<TaskView>(client.get(task_path(name)));
      if (std::ranges::count(tasks, task.id, &TaskView::id) == 0) tasks.push_back(std::move(task));
    });
  }
  return tasks;
}

std::vector<TaskView> choose_tasks(Client& client, const Arguments& arguments, const Strings& names,
                                   const BatchWords& words, bool (*fits)(Status), Outcomes& outcomes) {
  if (names.empty() != has_filter(arguments)) {
    throw Failure(Fault::Invalid,
                  "name the tasks, or else choose them with options such as --status; see --help");
  }
  // An empty variable in a script must not choose every task.
  for (const char* option : {"--name", "--project", "--spec"}) {
    std::ignore = arguments.get<std::string>(option, {.check = check_filled});
  }
  std::vector<TaskView> tasks =
      names.empty() ? find_filtered(client, arguments, fits) : find_named(client, names, outcomes);
  if (names.empty()) outcomes.list_failures();
  if (arguments.has("--dry-run")) {
    if (!arguments.json() && !tasks.empty()) print(preview_of(tasks, tasks.size()));
    for (const TaskView& task : tasks) outcomes.add(to_value(task), "");
    return {};
  }
  std::vector<TaskView> affected;
  std::ranges::copy_if(tasks, std::back_inserter(affected),
                       [&](const TaskView& task) { return fits(task.status); });
  if (!affected.empty() && !arguments.has("--yes") && (names.empty() || words.asks_always))
    confirm(affected, words);
  return tasks;
}

std::string path_of(const TaskView& task) { return task_path(text("{}", task.id)); }

}  // namespace troupe
