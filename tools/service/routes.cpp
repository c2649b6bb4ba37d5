#include "tools/service/routes.hpp"

#include <algorithm>
#include <array>

#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/views/config_view.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/why_view.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

constexpr std::string_view server_events = "text/event-stream";

constexpr auto all_routes = std::to_array<Route>({
    {.method = "GET",
     .path = "/healthz",
     .id = "health",
     .summary = "Answers while the controller runs.",
     .handler = get_health,
     .reply = schema_of<std::string>},
    {.method = "GET",
     .path = "/api/v1/openapi.json",
     .id = "openapi",
     .summary = "This description.",
     .action = Action::ReadCluster,
     .handler = get_openapi,
     .reply = schema_of<Value>},
    {.method = "GET",
     .path = "/api/v1/status",
     .id = "status",
     .summary = "The controller and its counts.",
     .action = Action::ReadCluster,
     .handler = get_status,
     .reply = schema_of<StatusView>},
    {.method = "GET",
     .path = "/api/v1/nodes",
     .id = "listNodes",
     .summary = "The nodes and their free room.",
     .action = Action::ReadCluster,
     .handler = list_nodes,
     .reply = schema_of<std::vector<NodeListing>>},
    {.method = "POST",
     .path = "/api/v1/configuration",
     .id = "applyConfiguration",
     .summary = "Replaces the configuration by a cluster file: all of it or nothing.",
     .action = Action::Administer,
     .handler = apply_config,
     .query = schema_of<ApplyQuery>,
     .body = schema_of<ClusterRequest>,
     .largest_body = one_mebibyte * 16,
     .reply = schema_of<Applied>},
    {.method = "POST",
     .path = "/api/v1/shutdown",
     .id = "shutDown",
     .summary = "Starts to stop all tasks; local mode ends when they have.",
     .action = Action::Administer,
     .handler = shut_down,
     .status = 202,
     .reply = schema_of<StatusView>},
    {.method = "GET",
     .path = "/api/v1/tasks",
     .id = "listTasks",
     .summary = "Tasks, newest first.",
     .action = Action::ReadTask,
     .handler = list_tasks,
     .query = schema_of<ListQuery>,
     .reply = schema_of<std::vector<TaskView>>},
    {.method = "POST",
     .path = "/api/v1/tasks",
     .id = "submitTask",
     .summary = "Submits a task, and answers once it is on disk.",
     .action = Action::Submit,
     .handler = submit_task,
     .body = schema_of<TaskRequest>,
     .largest_body = one_mebibyte * 4,
     .status = 201,
     .reply = schema_of<TaskView>},
    {.method = "POST",
     .path = "/api/v1/task-batches",
     .id = "submitBatch",
     .summary = "Submits several tasks: all or none.",
     .action = Action::Submit,
     .handler = submit_batch,
     .body = schema_of<TaskBatch>,
     .largest_body = one_mebibyte * 32,
     .status = 201,
     .reply = schema_of<std::vector<TaskView>>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}",
     .id = "getTask",
     .summary = "One task.",
     .action = Action::ReadTask,
     .handler = get_task,
     .reply = schema_of<TaskView>},
    {.method = "DELETE",
     .path = "/api/v1/tasks/{task}",
     .id = "deleteTask",
     .summary = "Deletes a finished task and its logs.",
     .action = Action::ChangeTask,
     .handler = remove_task,
     .reply = schema_of<TaskView>},
    {.method = "POST",
     .path = "/api/v1/tasks/{task}/stop",
     .id = "stopTask",
     .summary = "Stops a task, and answers once that request is on disk.",
     .action = Action::ChangeTask,
     .handler = stop_task,
     .query = schema_of<StopQuery>,
     .reply = schema_of<TaskView>},
    {.method = "POST",
     .path = "/api/v1/tasks/{task}/hold",
     .id = "holdTask",
     .summary = "Keeps a task that waits from being placed.",
     .action = Action::ChangeTask,
     .handler = hold_task,
     .reply = schema_of<TaskView>},
    {.method = "POST",
     .path = "/api/v1/tasks/{task}/release",
     .id = "releaseTask",
     .summary = "Lets a held task queue again. After a restore, only an administrator may.",
     .action = Action::ChangeTask,
     .handler = release_task,
     .reply = schema_of<TaskView>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/watch",
     .id = "watchTask",
     .summary = "The task now and after each change, until it finishes.",
     .action = Action::ReadTask,
     .handler = watch_task,
     .content_type = server_events,
     .reply = schema_of<TaskView>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/why",
     .id = "explainTask",
     .summary = "Why it waits or failed, and what to do.",
     .action = Action::ReadTask,
     .handler = explain_task,
     .reply = schema_of<WhyView>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/events",
     .id = "listEvents",
     .summary = "Its events, oldest first.",
     .action = Action::ReadTask,
     .handler = list_events,
     .query = schema_of<EventsQuery>,
     .reply = schema_of<std::vector<Event>>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/event-stream",
     .id = "followEvents",
     .summary = "Its events, until it finishes.",
     .action = Action::ReadTask,
     .handler = follow_events,
     .query = schema_of<EventsQuery>,
     .content_type = server_events,
     .reply = schema_of<Event>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/logs",
     .id = "getLogs",
     .summary = "What its replicas printed.",
     .action = Action::ReadTask,
     .handler = get_logs,
     .query = schema_of<LogsQuery>,
     .content_type = "application/octet-stream",
     .reply = schema_of<Value>},
    {.method = "GET",
     .path = "/api/v1/tasks/{task}/log-lines",
     .id = "getLogLines",
     .summary = "The same, line by line.",
     .action = Action::ReadTask,
     .handler = get_log_lines,
     .query = schema_of<LogsQuery>,
     .reply = schema_of<std::vector<LogLine>>},
});

}  // namespace

std::span<const Route> routes() { return all_routes; }

Result<const Route*> find_route(std::string_view method, const Strings& path, Call& call) {
  Strings allowed;
  for (const Route& route : routes()) {
    const Strings pattern = split(route.path.substr(1), '/');
    const auto fits = [](const std::string& expected, const std::string& given) {
      return expected == "{task}" || expected == given;
    };
    if (!std::ranges::equal(pattern, path, fits)) continue;
    if (route.method != method) {
      allowed.emplace_back(route.method);
      continue;
    }
    if (const auto task = std::ranges::find(pattern, "{task}"); task != pattern.end()) {
      call.task = path.at(task - pattern.begin());
    }
    call.action = route.action.value_or(Action::ReadCluster);
    return &route;
  }
  if (!allowed.empty()) return failure(Fault::WrongMethod, "this path takes " + join(allowed, " or "));
  return failure(Fault::NotFound, "there is no such path; /api/v1/openapi.json describes the API");
}

void dispatch(Service& service, const Route& route, Call call, std::string_view body,
              const Reply<Answer>& done) {
  const auto handled = guarded([&] {
    must(authorize(call.who, call.action));
    if (route.body != nullptr) {
      call.body =
          must(parse_json(body, "request", {.bytes = static_cast<std::size_t>(route.largest_body.value)}));
    }
    route.handler(service, call, done);
  });
  if (!handled) done(failure(handled.error()));
}

}  // namespace troupe
