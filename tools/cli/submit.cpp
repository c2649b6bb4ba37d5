#include "runtime/views/queries.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_options.hpp"
#include "tools/cli/uploading.hpp"

namespace troupe {
namespace {

int submit(const Arguments& arguments) {
  std::vector<TaskFile> tasks = read_tasks(arguments);
  if (arguments.has("--dry-run")) {
    print_dry_run(tasks, arguments.json());
    return 0;
  }
  std::vector<Value> requests = requests_of(std::move(tasks));
  const std::string key = idempotency_key(arguments).value_or("");
  Client client(arguments.endpoint());
  Uploader uploader;
  for (Value& request : requests) uploader.send(client, request);
  const bool single = requests.size() == 1;
  const Value reply =
      single ? client.post("/tasks", requests.front(), key)
             : client.post("/task-batches", Value::map({{"tasks", Value::list(std::move(requests))}}), key);
  for (const Value& task : single ? std::vector{reply} : reply.items) print_warnings(task);
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  for (const Value& task : single ? std::vector{reply} : reply.items) {
    print(text("{}\n", from_value<TaskId>(*task.find("id"))));
  }
  return 0;
}

int resubmit(const Arguments& arguments) {
  const auto query = from_value<ResubmitQuery>(arguments.document({"debug", "force", "time-limit"}));
  const Value reply =
      Client(arguments.endpoint())
          .post(task_path(arguments.operands.front()) + "/resubmit" + query_string(to_value(query)));
  const auto id = from_value<TaskId>(*reply.find("id"));
  arguments.json() ? print_json(reply) : print(text("{}\n", id));
  if (query.debug) note(text("Once it runs, enter it with `troupe exec {} -t -- bash`.", id));
  return 0;
}

}  // namespace

CliCommand resubmit_command() {
  return {.name = "resubmit",
          .summary = "Run a task again as a new one, and print its id",
          .operands = Operands::OneTask,
          .options = {{"--debug", nullptr, "Hold the same resources, and run no command"},
                      {"--time-limit", "D", "A new one; with --debug, the hold (default 1h)"},
                      {"--force", nullptr, "Even if a copy may still run"}},
          .example = "troupe resubmit 7 --debug",
          .run = resubmit};
}

CliCommand submit_command() {
  return {
      .name = "submit",
      .summary = "Submit a task and print its id",
      .operands = Operands::FileAndCommand,
      .options = task_options(),
      .example =
          "troupe submit task.yaml --priority high\ntroupe submit --replicas 2 --gpus 8 -- torchrun train.py",
      .run = submit};
}

}  // namespace troupe
