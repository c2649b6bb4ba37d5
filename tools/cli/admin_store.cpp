#include "persistence/backup/backup.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/admin_client.hpp"
#include "tools/daemon/process.hpp"

namespace troupe {

namespace {

Path folder_of(const Arguments& arguments) {
  if (arguments.operands.front().empty()) throw Failure(Fault::Invalid, "the folder's name is empty");
  return std::filesystem::absolute(arguments.operands.front());
}

int backup(const Arguments& arguments) {
  const Path folder = folder_of(arguments);
  Client client(arguments.endpoint());
  AdminClient(client).back_up(folder);
  arguments.json()
      ? print_json(Value::map({{"folder", Value::of(folder.string())}}))
      : note(text(
            "The backup is in {} on the controller's machine. It holds the cluster's keys: keep it private.",
            folder.string()));
  return 0;
}

int restore(const Arguments& arguments) {
  const Home home = Home::locate();
  const HomeLock lock = must(lock_home(home, Tenancy::Lasting));
  const Restoration restored = restore_backup(folder_of(arguments), home.root);
  if (arguments.json()) {
    print_json(Value::map({{"home", Value::of(home.root.string())},
                           {"next_task", to_value(restored.next_task)},
                           {"unfinished_tasks", to_value(restored.unfinished)}}));
    return 0;
  }
  note(text("Restored into {}, with {}. New ids begin at {}.", home.root.string(),
            counted(restored.unfinished, "unfinished task"), restored.next_task));
  note(text("Start it with `troupe {}`. Tasks that no node confirms are held until `troupe release`.",
            std::filesystem::exists(home.authority()) ? "controller" : "up"));
  return 0;
}

Verification check(const Arguments& arguments) {
  if (!arguments.operands.empty()) return verify_backup(folder_of(arguments));
  const Endpoint endpoint = arguments.endpoint();
  auto online = guarded([&] {
    Client client(endpoint);
    auto [tasks, problems] = AdminClient(client).verify();
    return Verification{.tasks = tasks, .problems = std::move(problems)};
  });
  if (online || online.error().fault != Fault::Unreachable || !endpoint.is_own_home() ||
      !std::filesystem::exists(endpoint.home.store())) {
    return must(std::move(online));
  }
  const HomeLock lock = must(lock_home(endpoint.home, Tenancy::Lasting));
  return verify_home(endpoint.home.root);
}

int verify(const Arguments& arguments) {
  const Verification found = check(arguments);
  if (arguments.json()) {
    print_json(Value::map({{"ok", Value::boolean(found.problems.empty())},
                           {"tasks", to_value(found.tasks)},
                           {"problems", to_value(found.problems)}}));
  } else {
    for (const auto& problem : found.problems) print(printable(problem) + "\n");
    print(text("Checked {}: {}.\n", counted(found.tasks, "task"),
               found.problems.empty() ? "records, events and indexes agree" : "it is damaged"));
  }
  return found.problems.empty() ? 0 : 1;
}

}  // namespace

std::vector<CliCommand> admin_store_commands() {
  return {{.name = "admin backup",
           .summary = "Copy the store, keys and logs while the cluster runs",
           .operands = Operands::One,
           .operand = {"DIR", nullptr, "A new folder on the controller's machine"},
           .example = "troupe admin backup /mnt/backups/monday",
           .run = backup},
          {.name = "admin restore",
           .summary = "Fill an empty TROUPE_HOME from a backup",
           .operands = Operands::One,
           .operand = {"DIR", nullptr, "A backup"},
           .example = "TROUPE_HOME=/var/lib/troupe troupe admin restore /mnt/backups/monday",
           .run = restore},
          {.name = "admin verify",
           .summary = "Check the records against their events and indexes",
           .operands = Operands::Optional,
           .operand = {"DIR", nullptr, "A backup, in place of the cluster's own store"},
           .example = "troupe admin verify",
           .run = verify}};
}

}  // namespace troupe
