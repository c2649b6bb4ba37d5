#include <span>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"

namespace troupe {
namespace {

int revise(const Arguments& arguments, const Revision& revision) {
  const Value reply = Client(arguments.endpoint())
                          .post(task_path(arguments.operands.front()) + "/revise", to_value(revision));
  const auto task = from_value<TaskView>(reply);
  Strings readers;
  if (task.visibility == Visibility::Project && task.project) readers.push_back("project " + *task.project);
  for (const UserName& user : task.shared_with) readers.push_back(user.value);
  arguments.json()
      ? print_json(reply)
      : print(printable(text("Task {} is {}.", task.id,
                             readers.empty() ? "private" : "shared with " + join(readers, ", "))) +
              "\n");
  return 0;
}

std::vector<UserName> users_in(const Arguments& arguments) {
  std::vector<UserName> users;
  for (const std::string& word : std::span(arguments.operands).subspan(1)) {
    for (const std::string& name : split(word, ',')) {
      must(check_user(name));
      users.push_back({name});
    }
  }
  return users;
}

int set_visibility(const Arguments& arguments) {
  return revise(
      arguments,
      {.visibility = from_value<Visibility>(option_value("VISIBILITY", arguments.operands.back()))});
}

}  // namespace

std::vector<CliCommand> sharing_commands() {
  const Option users{"USER", nullptr, "Users' names"};
  return {
      {.name = "share",
       .summary = "Let users see a task and its logs, and clone it",
       .operands = Operands::TaskAndSeveral,
       .operand = users,
       .example = "troupe share 7 bo cy",
       .run = [](const Arguments& arguments) { return revise(arguments, {.share = users_in(arguments)}); }},
      {.name = "unshare",
       .summary = "Take a share back",
       .operands = Operands::TaskAndSeveral,
       .operand = users,
       .example = "troupe unshare 7 bo",
       .run = [](const Arguments& arguments) { return revise(arguments, {.unshare = users_in(arguments)}); }},
      {.name = "visibility",
       .summary = "Share a task with its project, or make it private",
       .operands = Operands::TaskAndOne,
       .operand = {"VISIBILITY", nullptr, "private or project"},
       .example = "troupe visibility 7 project",
       .run = set_visibility}};
}

}  // namespace troupe
