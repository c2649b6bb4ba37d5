#include "runtime/base/format.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/spanning.hpp"
#include "tools/client/client.hpp"

namespace troupe {
namespace {

int audit(const Arguments& arguments) {
  auto query = from_value<AuditQuery>(arguments.document({"user", "action", "task", "grep", "refused"}));
  query.since = arguments.past_moment("--since");
  query.until = arguments.past_moment("--until");
  const std::uint32_t limit = arguments.get<std::uint32_t>("--limit").value_or(50);
  Client client(arguments.endpoint());
  Page page;
  std::vector<Value>& entries = page.items.items;
  do {
    query.limit = limit == 0 ? 1000 : std::min(1000U, limit - static_cast<std::uint32_t>(entries.size()));
    std::ranges::move(client.get("/audit" + query_string(to_value(query))).items,
                      std::back_inserter(entries));
    query.cursor = if_any(client.next_cursor());
  } while (query.cursor && (limit == 0 || entries.size() < limit));

  std::vector<Strings> rows;
  for (const AuditEntry& entry : from_value<std::vector<AuditEntry>>(page.items)) {
    Strings tasks;
    for (const TaskId task : entry.tasks) tasks.push_back(text("{}", task));
    const bool plain = arguments.has("--csv");
    rows.push_back(
        {plain ? to_text(entry.time) : local_time(entry.time), or_unknown(if_any(entry.user.value)),
         entry.origin, entry.action, plain ? join(tasks, " ") : abridged(tasks, 2), entry.subject,
         entry.result,
         entry.details + (entry.details.empty() || entry.message.empty() ? "" : ": ") + entry.message});
  }
  print_page(arguments, std::move(page),
             {{.title = "TIME"},
              {.title = "USER"},
              {.title = "FROM", .dispensable = 2, .elastic = true},
              {.title = "ACTION"},
              {.title = "TASKS"},
              {.title = "SUBJECT", .elastic = true},
              {.title = "RESULT"},
              {.title = "DETAILS", .dispensable = 1, .elastic = true}},
             std::move(rows), "No entry matches.");
  if (query.cursor && !arguments.has("--limit")) note("These are the newest 50; --limit 0 lists all.");
  return 0;
}

}  // namespace

CliCommand audit_command() {
  return {.name = "admin audit",
          .summary = "Search the log of changes and refusals, newest first",
          .options = {{"--user", "USER", "Only this user's"},
                      {"--action", "TEXT", "Only with this in the action, such as stop"},
                      {"--task", "ID", "Only about this task"},
                      {"--grep", "TEXT", "Only with this in the origin, subject or details"},
                      {"--refused", nullptr, "Only refusals"},
                      {"--since", "T", "A time, a day, or 2d for so long ago"},
                      {"--until", "T", "Only before that"},
                      {"--limit", "N", "At most this many (default 50; 0 for all)"},
                      {"--csv", nullptr, "Print CSV"}},
          .example = "troupe admin audit --task 7\ntroupe admin audit --refused --since 1d",
          .run = audit};
}

}  // namespace troupe
