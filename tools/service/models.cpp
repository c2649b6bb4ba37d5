#include <unistd.h>

#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/uploads/checksums.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/catalog.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

// On the nodes.
std::string folder_of(const Task& task, const std::optional<std::string>& given) {
  const TaskPlan& plan = *task.plan;
  if (!given && plan.monitoring.output.empty()) {
    throw Failure(Fault::Conflict,
                  text("task {} names no `output`; give the model's folder, as the task saw it, with --path",
                       task.state.id));
  }
  const std::string written = given.value_or(plan.monitoring.output);
  const std::string base = given && !plan.monitoring.output.empty() ? plan.monitoring.output : plan.workdir;
  std::string seen = tidy_path(written.starts_with('/') ? written : joined_path(base, written)).value_or("");
  if (auto mounted = outside_path(plan.surroundings.mounts, seen)) return std::move(*mounted);
  if (seen.starts_with('/') && plan.surroundings.image.empty()) return seen;
  throw Failure(Fault::Conflict,
                text("{} was not on a mount, so it ended with task {}; write the model to a volume",
                     in_quotes(written), task.state.id));
}

Lineage lineage_of(const Task& task) {
  const Surroundings& around = task.plan->surroundings;
  Lineage lineage{.task = task.state.id,
                  .image = around.image,
                  .image_digest = task.state.image.value,
                  .upload = around.upload};
  Strings commands;
  for (const Role& role : task.plan->roles) {
    const std::string command =
        role.command.argv.empty() ? role.command.script : shell_words(role.command.argv);
    if (!command.empty() && std::ranges::count(commands, command) == 0) commands.push_back(command);
  }
  lineage.command = join(commands, "\n");
  for (const Mount& mount : around.mounts) {
    if (mount.kind != SourceKind::Volume) lineage.inputs.push_back(mount.label());
  }
  return lineage;
}

// With the user's own rights, where the controller can take them on. It need not see the volume at all.
void add_checksums(const Service& service, const UserName& user, const Path& volume,
                   const std::string& folder, Lineage& lineage) {
  std::error_code unseen;
  if (std::filesystem::is_empty(volume, unseen) || unseen) return;
  const auto sum = [&] {
    const Path real = std::filesystem::weakly_canonical(volume / folder, unseen);
    if (unseen || !path_below(std::filesystem::canonical(volume), tidy_path(real.string()).value_or(""))) {
      throw Failure(
          Fault::Conflict,
          text("{} cannot be reached, or leads out of its volume; name the model's folder with --path",
               in_quotes(folder)));
    }
    sum_folder(real, lineage, [&] {
      if (service.closed) throw Failure(Fault::Unavailable, "the cluster is shutting down");
    });
  };
  const auto account = geteuid() == 0 ? account_for(user, false) : std::optional<Account>();
  if (account) must(as_account(*account, [&] { return guarded(sum); }));
}

}  // namespace

void register_model(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const Task task = TaskReader(*snapshot).whole(find_task(*snapshot, call));
  refuse_array(task.state);
  const auto asked = from_value<ModelRegistration>(call.body);
  if (task.state.status != Status::Succeeded) {
    throw Failure(Fault::Conflict, text("task {} is {}, and only what a task has finished is registered; "
                                        "`troupe model add` names any folder",
                                        task.state.id, task.state.status));
  }
  const AssetRequest request{.name = asked.name,
                             .version = asked.version,
                             .path = folder_of(task, asked.path),
                             .description = asked.description};
  const Catalog catalog = catalog_of(*snapshot, *service.system->config());
  // Before the files are read, which may take long.
  const AssetVersion version =
      with_version(SourceKind::Model, request, call.who, catalog, {}).versions.back();
  service.in_background([&service, call, request, version, volume = catalog.volume(version.volume)->path,
                         lineage = lineage_of(task), done]() mutable {
    const auto started = guarded([&] {
      add_checksums(service, call.who.user, volume, version.folder, lineage);
      store_version(service, call, SourceKind::Model, request, lineage, done);
    });
    if (!started) done(failure(started.error()));
  });
}

}  // namespace troupe
