#include "runtime/base/format.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/spanning.hpp"
#include "tools/client/client.hpp"

namespace troupe {
namespace {

int top(const Arguments& arguments) {
  auto query = from_value<LiveQuery>(arguments.document({"pool", "user", "limit"}));
  for (const std::string& status : arguments.listed("--status"))
    query.status.push_back(from_value<Status>(option_value("--status", status)));
  Page page = fetch_page(arguments, "/live-tasks" + query_string(to_value(query)));
  std::vector<Strings> rows;
  for (const LiveTaskView& task : from_value<std::vector<LiveTaskView>>(page.items)) {
    rows.push_back({text("{}", task.id), or_unknown(task.name), task.owner.value, task.pool.value,
                    text("{}", task.status), text("{}", task.replica_count), to_text(task.resources.gpus),
                    to_text(task.resources.cpus), or_unknown(task.gpu_utilisation)});
  }
  const bool more = !page.next_cursor.empty();
  print_page(arguments, std::move(page),
             {{.title = "ID"},
              {.title = "NAME", .elastic = true},
              {.title = "OWNER"},
              {.title = "POOL", .dispensable = 2},
              {.title = "STATUS", .status = true},
              {.title = "REPLICAS", .dispensable = 3},
              {.title = "GPUS"},
              {.title = "CPUS", .dispensable = 1},
              {.title = "GPU%"}},
             std::move(rows), "No task is live.");
  if (more) note("There are more: --limit 0 lists all.");
  return 0;
}

}  // namespace

CliCommand top_command() {
  return {.name = "top",
          .summary = "List everyone's live tasks, with their size and utilisation",
          .options = {{"--status", "S,T", "Only with one of these statuses"},
                      {"--pool", "POOL", "Only in this pool"},
                      {"--user", "USER", "Only this user's"},
                      {"--limit", "N", "At most this many (default 1000; 0 for all)"},
                      {"--csv", nullptr, "Print CSV"},
                      all_contexts_option},
          .example = "troupe top --pool research",
          .run = top};
}

}  // namespace troupe
