#include "runtime/host/preparation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/host/confinement.hpp"
#include "runtime/host/provisions.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/processes.hpp"

// The linker names these after the file that it embeds.
extern const char guest_image_begin asm("_binary_troupe_guest_start");
extern const char guest_image_end asm("_binary_troupe_guest_end");

namespace troupe {

namespace {

std::optional<Account> account_to_run_as(const UserName& owner, bool shared) {
  auto account = account_for(owner, shared);
  if (!account) throw Obstructed(Obstacle::AccountRefused, account.error().message);
  return std::move(*account);
}

Result<> check_workdir(const std::string& workdir) {
  struct stat found{};
  if (stat((workdir + "/.").c_str(), &found) != 0) return system_failure("working folder " + workdir);
  return {};
}

// It stays the agent's, so that the user can put nothing in the way of what the agent does there.
Result<> make_annex(const RunFolder& folder, const Path& parent) {
  if (folder.annex() != folder.path()) return {};
  std::string name = parent / "troupe-XXXXXX";
  if (mkdtemp(name.data()) == nullptr || symlink(name.c_str(), folder.annex_link().c_str()) != 0 ||
      chmod(name.c_str(), 0711) != 0) {
    return system_failure("cannot make a scratch folder in " + parent.string());
  }
  return {};
}

void install_tools(const Path& folder, bool for_slurm) {
  const Path guest = folder / "troupe-guest";
  must(make_folder(folder).and_then(
      [&] { return write_file(guest, {&guest_image_begin, &guest_image_end}); }));
  const auto link = [&](const char* name) {
    return symlink("troupe-guest", (folder / name).c_str()) == 0 || errno == EEXIST;
  };
  if (chmod(folder.c_str(), 0755) != 0 || chmod(guest.c_str(), 0755) != 0 || !link("troupe-rsh") ||
      (for_slurm && !(link("srun") && link("scontrol")))) {
    throw Failure(system_failure("cannot install " + guest.string()).value());
  }
}

void install_script(const std::string& script, const Prepared& prepared) {
  const std::string path = prepared.batch_script();
  must(write_file(path, script));
  if (chmod(path.c_str(), 0700) != 0) throw Failure(system_failure("cannot install " + path).value());
  hand_over(path, prepared.account);
}

void make_folders(const PreparationStep& step, const RunFolder& folder, const HostOptions& options,
                  Prepared& prepared) {
  must(make_folder(folder.path()));
  if (prepared.account || !options.scratch.empty()) must(make_annex(folder, options.open_scratch()));
  prepared.interface = interface_with(step.address);
  prepared.scratch = folder.scratch();
  prepared.hostfile = folder.hostfile();
  must(make_folder(prepared.scratch));
  must(write_file(prepared.hostfile, step.hostfile));
  // Only the built-in probe needs it, and says so if it is missing.
  static const std::string program = own_program();
  std::ignore = symlink(program.c_str(), prepared.program().c_str());
  for (const std::string& path : {prepared.scratch, prepared.hostfile}) hand_over(path, prepared.account);
  if (step.needs_tools) install_tools(prepared.tools(), step.for_slurm);
  if (!step.batch_script.empty()) install_script(step.batch_script, prepared);
  if (step.confined) confine(step, folder, prepared);
}

void carry_out(const Provisions& work) {
  using enum PreparationStep::Kind;
  const PreparationStep& step = work.step;
  switch (step.kind) {
    case FindAccount:
      work.prepared.account = account_to_run_as(step.owner, work.options.shared_account);
      break;
    case CheckWorkdir:
      must(as_account(work.prepared.account, [&] { return check_workdir(step.workdir); }));
      break;
    case MakeFolders: make_folders(step, work.folder, work.options, work.prepared); break;
    case FetchSecrets: work.fetch_secrets(); break;
    case CheckMounts: work.check_mounts(); break;
    case FetchUpload: work.fetch_upload(); break;
    case ResolveImage: work.resolve_image(); break;
    case PullImage: work.pull_image(); break;
    case ClaimPort: break;
  }
}

}  // namespace

Result<Prepared> take_step(const PreparationStep& step, const RunFolder& folder, const HostOptions& options,
                           Workbench& bench) {
  return guarded([&] {
    Prepared prepared = step.so_far;
    try {
      carry_out({.step = step, .folder = folder, .options = options, .bench = bench, .prepared = prepared});
    } catch (const Obstructed& thrown) {
      prepared.obstruction = {.obstacle = thrown.obstacle(), .message = thrown.what()};
    }
    return prepared;
  });
}

Result<> remove_run(const RunFolder& folder) {
  release_groups(folder);
  return remove_tree(folder.annex()).and_then([&] { return remove_tree(folder.path()); });
}

}  // namespace troupe
