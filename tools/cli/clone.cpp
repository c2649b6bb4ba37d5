#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/editing.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_options.hpp"
#include "tools/cli/uploading.hpp"
#include "tools/client/client.hpp"

namespace troupe {
namespace {

std::string path_of(Value mount) { return tidy_path(mount.at("path").text).value_or(""); }

// Here --mount replaces only the mount at its own path.
void apply_to_clone(Value& document, const Arguments& arguments) {
  std::vector<Value> kept = std::exchange(document.at("mounts").items, {});
  document.erase("mounts");
  apply_options(document, arguments);
  Value& mounts = document.at("mounts");
  mounts.kind = Value::Kind::List;
  for (const std::string& path : arguments.all("--unmount")) {
    if (std::erase_if(kept, [&](const Value& mount) { return path_of(mount) == tidy_path(path); }) != 0)
      continue;
    throw Failure(
        Fault::Invalid,
        text("--unmount: the task mounts nothing at {}; `troupe show` lists its mounts", in_quotes(path)));
  }
  for (const Value& mount : kept) {
    if (std::ranges::count(mounts.items, path_of(mount), path_of) == 0) mounts.items.push_back(mount);
  }
  if (mounts.items.empty()) document.erase("mounts");
}

std::string describe(const MountObstacle& obstacle) {
  return obstacle.message + (obstacle.uses.empty() ? ""
                                                   : text(". The task uses these paths under it: {}",
                                                          join(obstacle.uses, ", ")));
}

// Those that the options have not replaced or removed.
std::vector<MountObstacle> obstacles_left(std::vector<MountObstacle> obstacles, const Arguments& arguments) {
  Value given = Value::map();
  apply_options(given, arguments);
  Strings settled;
  for (const Value& mount : given.at("mounts").items) settled.push_back(path_of(mount));
  for (const std::string& path : arguments.all("--unmount")) settled.push_back(tidy_path(path).value_or(""));
  std::erase_if(obstacles,
                [&](const MountObstacle& each) { return std::ranges::count(settled, each.path) != 0; });
  return obstacles;
}

void ask_for_replacements(const std::vector<MountObstacle>& obstacles, Arguments& arguments) {
  if (obstacles.empty()) return;
  for (const MountObstacle& obstacle : obstacles) {
    note("troupe: " + describe(obstacle));
    if (!is_terminal(STDIN_FILENO)) continue;
    const std::string answer = ask_user(
        text("Replace {} at {} with (VOLUME[/SUBPATH], or - for nothing): ", obstacle.source, obstacle.path));
    if (answer.empty()) throw Failure(Fault::Conflict, "nothing was submitted");
    answer == "-" ? arguments.options["--unmount"].push_back(obstacle.path)
                  : arguments.options["--mount"].push_back(answer + ":" + obstacle.path);
  }
  if (is_terminal(STDIN_FILENO)) return;
  throw Failure(
      Fault::Forbidden,
      text("the clone needs a replacement for {0}: give --mount VOLUME:{1}, or --unmount {1}, or --edit",
           obstacles.front().source, obstacles.front().path));
}

int submit_clone(Client& client, const std::string& path, const CloneView& original, const Value& document,
                 const Arguments& arguments) {
  const TaskFile task = read_here(document);
  if (arguments.has("--dry-run")) {
    print_dry_run({task}, arguments.json());
    return 0;
  }
  Value request = requests_of({task}).front();
  // The controller gives one's own clone what its original inherited.
  if (original.own) request.erase("inherited_env");
  for (const Value& key : original.request.items) request.at(key.key);
  Uploader().send(client, request);
  const Value reply = client.post(path, request, idempotency_key(arguments).value_or(""));
  print_warnings(reply);
  arguments.json() ? print_json(reply) : print(text("{}\n", from_value<TaskView>(reply).id));
  return 0;
}

int clone(const Arguments& given) {
  Arguments arguments = given;
  Client client(arguments.endpoint());
  const std::string path = task_path(arguments.operands.front()) + "/clone";
  const auto original = from_value<CloneView>(client.get(path));
  const std::vector<MountObstacle> obstacles = obstacles_left(original.obstacles, arguments);
  if (!arguments.has("--edit")) ask_for_replacements(obstacles, arguments);
  Value document = must(parse_documents(to_yaml(original.request), "the clone")).at(0);
  apply_to_clone(document, arguments);
  if (!arguments.has("--edit")) return submit_clone(client, path, original, document, arguments);

  std::string head = "# Save this to submit it, or empty it to give up.\n";
  for (const MountObstacle& obstacle : obstacles) head += "# Replace " + printable(describe(obstacle)) + "\n";
  const EditedFile draft(head + to_yaml(to_value(read_here(document).request)));
  auto status = guarded([&] {
    const auto documents = must(parse_documents(read_input(draft.path()), draft.path()));
    if (documents.size() > 1)
      throw Failure(Fault::Invalid, "the file holds several tasks, and a clone is one");
    if (!documents.empty()) return submit_clone(client, path, original, documents.front(), arguments);
    note("The file is empty, so nothing was submitted.");
    return 1;
  });
  if (status) draft.discard();
  if (!status) status.error().message += text(". Your changes are in {}", draft.path().string());
  return must(status);
}

}  // namespace

CliCommand clone_command() {
  std::vector<Option> options{{"--edit", nullptr, "Change it in $EDITOR first"},
                              {"--unmount", "PATH", "Leave out the mount at this path; repeatable"}};
  std::ranges::copy(task_options(), std::back_inserter(options));
  return {.name = "clone",
          .summary = "Submit a task like another, with changes, and print its id",
          .operands = Operands::TaskAndCommand,
          .options = std::move(options),
          .example = "troupe clone 7 --gpus 4 --env LR=3e-4\ntroupe clone 7 --edit",
          .run = clone};
}

}  // namespace troupe
