#include <unistd.h>

#include <algorithm>

#include "runtime/base/unicode.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_filter.hpp"

// The commands that take several tasks.
namespace troupe {
namespace {

int wait(const Arguments& arguments) {
  const auto awaited = arguments.get<Status>("--for");
  const auto timeout = arguments.get<Duration>("--timeout");
  const auto started = std::chrono::steady_clock::now();
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  // What has already happened counts, even with a timeout of 0.
  if (timeout) client.set_deadline(started + std::max<Duration>(*timeout, 2s));
  const std::vector<TaskView> tasks = find_named(client, arguments.operands, outcomes);
  if (outcomes.status() != 0) return outcomes.status();
  if (timeout) client.set_deadline(started + *timeout);

  const auto reached = [&](const TaskView& task) {
    return awaited && std::ranges::count(task.reached, *awaited) != 0;
  };
  for (const TaskView& before : tasks) {
    const bool over = reached(before) || is_final(before.status);
    auto reply = over ? to_value(before) : guarded([&] { return watch_task(client, before.id, reached); });
    if (!reply && reply.error().fault == Fault::TimedOut) {
      throw Failure(Fault::TimedOut,
                    text("task {} was not {} within {}", before.id, awaited ? name_of(*awaited) : "finished",
                         timeout.value_or(Duration{})));
    }
    for (const auto* detail : {"configuration", "timeline", "replicas", "attempts", "progress", "budget_left",
                               "related", "members"}) {
      if (reply) reply->erase(detail);
    }
    const auto task = from_value<TaskView>(must(reply));
    const int status = awaited ? static_cast<int>(!reached(task)) : exit_status_of(task);
    if (status != 0) note(outcome_of(task));
    outcomes.fail(status);
    outcomes.add(std::move(*reply), "");
  }
  return outcomes.finish();
}

int stop(const Arguments& arguments) {
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  std::vector<TaskView> tasks = choose_tasks(
      client, arguments, arguments.operands, {.verb = "Stop"},
      [](Status status) { return !is_final(status); }, outcomes);
  // From the back of the queue to those that run, so that none starts in the room that another leaves.
  std::ranges::sort(tasks, {}, [](const TaskView& task) {
    return std::tuple(task.actual_pool.has_value(), task.priority, ~task.id.value);
  });
  for (const TaskView& before : tasks) {
    outcomes.attempt(before.id, [&] {
      const Value reply =
          client.post(path_of(before) + (arguments.has("--force") ? "/stop?force=true" : "/stop"));
      const Status status = from_value<TaskView>(reply).status;
      outcomes.add(reply, text("Task {} {} {}.", before.id,
                               is_final(before.status) ? "had already finished:" : "is", status));
    });
  }
  return outcomes.finish();
}

int change(const Arguments& arguments, const std::string& verb, std::string_view outcome) {
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  for (const TaskView& task : find_named(client, arguments.operands, outcomes)) {
    outcomes.attempt([&] {
      outcomes.add(client.post(path_of(task) + "/" + verb), text("Task {} is {}.", task.id, outcome));
    });
  }
  return outcomes.finish();
}

int update(const Arguments& arguments) {
  const Value changes = to_value(from_value<TaskUpdate>(arguments.document({"priority", "time-limit"})));
  if (changes.items.empty()) {
    throw Failure(Fault::Invalid, "there is nothing to change; give --priority or --time-limit");
  }
  const Value reply =
      Client(arguments.endpoint()).post(task_path(arguments.operands.front()) + "/update", changes);
  const auto task = from_value<TaskView>(reply);
  arguments.json()
      ? print_json(reply)
      : print(text("Task {} has priority {} and {}.\n", task.id, task.priority,
                   task.time_limit ? text("a time limit of {}", *task.time_limit) : "no time limit"));
  return 0;
}

// Words with = or with - at their end are changes, and the others tasks.
int label(const Arguments& arguments) {
  Revision revision;
  Strings names;
  for (const std::string& word : arguments.operands) {
    if (const auto equals = word.find('='); equals != std::string::npos) {
      revision.labels[word.substr(0, equals)] = word.substr(equals + 1);
    } else {
      word.ends_with('-') ? revision.unlabel.push_back(word.substr(0, word.size() - 1))
                          : names.push_back(word);
    }
  }
  if (names.size() == arguments.operands.size()) {
    throw Failure(Fault::Invalid,
                  "there is nothing to change; write KEY=VALUE to set a label, or KEY- to remove one");
  }
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  for (const TaskView& task : choose_tasks(
           client, arguments, names, {.verb = "Label"}, [](Status /*any*/) { return true; }, outcomes)) {
    outcomes.attempt(task.id, [&] {
      const Value reply = client.post(path_of(task) + "/revise", to_value(revision));
      Strings labels;
      for (const auto& [key, value] : from_value<TaskView>(reply).labels)
        labels.push_back(text("{}={}", key, value));
      outcomes.add(reply,
                   text("Task {} has {}.", task.id, labels.empty() ? "no label" : shell_words(labels)));
    });
  }
  return outcomes.finish();
}

int rm(const Arguments& arguments) {
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  const BatchWords words{.verb = "Delete", .consequence = " and all logs, for good", .asks_always = true};
  for (const TaskView& task :
       choose_tasks(client, arguments, arguments.operands, words, is_final, outcomes)) {
    outcomes.attempt(task.id, [&] {
      // It was not among those confirmed, even if it has finished since.
      if (!is_final(task.status)) {
        throw Failure(
            Fault::Conflict,
            text("task {0} is {1}, and only a finished task can be deleted; first run `troupe stop {0}`",
                 task.id, task.status));
      }
      outcomes.add(client.remove(path_of(task)), text("Task {} is deleted.", task.id));
    });
  }
  return outcomes.finish();
}

}  // namespace

CliCommand wait_command() {
  return {.name = "wait",
          .summary = "Wait until tasks finish, and exit as the first that failed did",
          .operands = Operands::Tasks,
          .options = {{"--for", "STATUS",
                       "Wait only until they have had this status; exit 1 if one ends without it"},
                      {"--timeout", "D", "Give up after this long, with exit status 124"}},
          .example = "troupe wait 7 8 --timeout 2h\ntroupe wait sft --for Running",
          .run = wait};
}

CliCommand stop_command() {
  return {
      .name = "stop",
      .summary = "Stop tasks: SIGTERM, the grace time, then SIGKILL",
      .operands = Operands::AnyTasks,
      .options = batch_options(
          {{"--force", nullptr, "Do not wait for a silent node; it kills what is left when it returns"}}),
      .example = "troupe stop 7 && troupe wait 7 --for Stopped\ntroupe stop --label sweep=lr --status Queued",
      .run = stop};
}

CliCommand hold_command() {
  return {.name = "hold",
          .summary = "Keep tasks that wait from being placed",
          .operands = Operands::Tasks,
          .example = "troupe hold 7",
          .run = [](const Arguments& arguments) { return change(arguments, "hold", "held"); }};
}

CliCommand release_command() {
  return {.name = "release",
          .summary = "Let held tasks queue again",
          .operands = Operands::Tasks,
          .example = "troupe release 7",
          .run = [](const Arguments& arguments) { return change(arguments, "release", "released"); }};
}

CliCommand update_command() {
  return {.name = "update",
          .summary = "Change a live task's priority or time limit",
          .operands = Operands::OneTask,
          .options = {{"--priority", "P", "low, medium or high"},
                      {"--time-limit", "D", "In all, counting what it has run"}},
          .example = "troupe update 7 --time-limit 36h",
          .run = update};
}

CliCommand rm_command() {
  return {.name = "rm",
          .summary = "Delete finished tasks and their logs, for good",
          .operands = Operands::AnyTasks,
          .options = batch_options({}),
          .example = "troupe rm 7 8 --yes\ntroupe rm --status Failed --until 30d",
          .run = rm};
}

CliCommand label_command() {
  return {.name = "label",
          .summary = "Set and remove the labels of tasks",
          .operands = Operands::Several,
          .operand = {"WORD", nullptr, "Tasks, and then KEY=VALUE to set a label or KEY- to remove one"},
          .options = batch_options({}),
          .example = "troupe label 7 8 stage=sft draft-\ntroupe label --name sweep keep=yes",
          .run = label};
}

}  // namespace troupe
