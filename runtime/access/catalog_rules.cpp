#include "runtime/access/catalog_rules.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_versions = 10'000;

std::optional<Access> granted(const UserName& user, const FolderRules& rules,
                              const std::vector<Project>& projects) {
  // A user's own entry outranks everyone's.
  auto own = rules.users.find(user.value);
  if (own == rules.users.end()) own = rules.users.find("*");
  std::optional<Access> most = own == rules.users.end() ? std::nullopt : std::optional(own->second);
  for (const Project& project : projects) {
    const auto grant = rules.projects.find(project.name);
    if (grant != rules.projects.end() && project.has(user)) {
      most = std::max(most, std::optional(grant->second));
    }
  }
  return most;
}

// Writes there count toward each directory that holds the folder.
std::vector<FolderQuota> quotas_on(const Volume& volume, const std::string& folder) {
  std::vector<FolderQuota> quotas;
  if (volume.quota) quotas.push_back({.folder = volume.path, .limit = *volume.quota});
  for (const VolumeDirectory& directory : volume.directories) {
    if (directory.quota && path_below(directory.path, folder)) {
      quotas.push_back({.folder = joined_path(volume.path, directory.path), .limit = *directory.quota});
    }
  }
  return quotas;
}

AssetVersion version_for(const Mount& mount, const Catalog& catalog) {
  if (mount.kind == SourceKind::Volume) return {.volume = mount.name};
  const auto asset = catalog.asset(mount.kind, mount.name);
  if (!asset || asset->versions.empty()) {
    throw Failure(Fault::NotFound,
                  text("there is no {0} {1}; `troupe {0} ls` lists them", mount.kind, in_quotes(mount.name)));
  }
  if (mount.version.empty() || mount.version == "latest") return asset->versions.back();
  const auto found = std::ranges::find(asset->versions, mount.version, &AssetVersion::version);
  if (found != asset->versions.end()) return *found;
  throw Failure(Fault::NotFound,
                text("{0} {1} has no version {2}; its latest is {3}, and `troupe {0} show {1}` lists all",
                     mount.kind, mount.name, in_quotes(mount.version), asset->versions.back().version));
}

void resolve(Mount& mount, const UserName& user, const Catalog& catalog) {
  const AssetVersion version = version_for(mount, catalog);
  const Volume* volume = catalog.volume(version.volume);
  if (volume == nullptr) {
    throw Failure(Fault::NotFound,
                  text("there is no volume {}; `troupe volume ls` lists yours", in_quotes(version.volume)));
  }
  const bool whole = mount.kind == SourceKind::Volume;
  const std::string path = joined_path(version.folder, mount.subpath);
  const auto clearance = clearance_for(user, *volume, path, catalog.projects,
                                       mount.access.value_or(whole ? Access::Write : Access::Read));
  const std::string place = text("{}volume {}", path.empty() ? "" : in_quotes(path) + " of ", volume->name);
  if (!clearance) {
    throw Failure(Fault::Forbidden, text("{} has no access to {}; ask an administrator, or mount a directory "
                                         "that `troupe volume show {}` lists",
                                         user, place, volume->name));
  }
  if (mount.access > clearance->access) {
    throw Failure(
        Fault::Forbidden,
        text("{} may only read {}; mount it with `access: r`, or ask an administrator", user, place));
  }
  if (!whole && !mount.source.root.empty() && mount.source.path() != joined_path(volume->path, path)) {
    throw Failure(Fault::Conflict,
                  text("{} now stands for other files than the task had; use `troupe clone`", mount.label()));
  }
  // A dataset's links stay within the dataset.
  const std::string top =
      whole || clearance->fence.size() > version.folder.size() ? clearance->fence : version.folder;
  mount.source = {.root = volume->path,
                  .fence = top,
                  .folder = path_below(top, path).value_or(""),
                  .create = mount.source.create && whole};
  if (clearance->access == Access::Write) mount.source.quotas = quotas_on(*volume, path);
  mount.version = version.version;
  mount.access = clearance->access;
}

}  // namespace

std::optional<Clearance> clearance_for(const UserName& user, const Volume& volume, const std::string& path,
                                       const std::vector<Project>& projects, Access wanted) {
  if (is_open(volume)) return Clearance{.access = wanted};
  std::optional<Clearance> best;
  const auto consider = [&](const FolderRules& rules, const std::string& top) {
    const auto access = path_below(top, path) ? granted(user, rules, projects) : std::nullopt;
    if (!access) return;
    const Clearance here{.access = std::min(*access, wanted), .fence = top};
    if (!best || here.access > best->access ||
        (here.access == best->access && top.size() < best->fence.size())) {
      best = here;
    }
  };
  consider(volume, "");
  for (const VolumeDirectory& directory : volume.directories) consider(directory, directory.path);
  return best;
}

bool is_open(const Volume& volume) {
  const auto silent = [](const FolderRules& rules) { return rules.users.empty() && rules.projects.empty(); };
  return silent(volume) && std::ranges::all_of(volume.directories, silent);
}

bool concerns(const UserName& user, const Volume& volume, const std::vector<Project>& projects) {
  const auto allows = [&](const FolderRules& rules) { return granted(user, rules, projects).has_value(); };
  return is_open(volume) || allows(volume) || std::ranges::any_of(volume.directories, allows);
}

const Volume* Catalog::volume(const std::string& name) const {
  const auto found = std::ranges::find(volumes, name, &Volume::name);
  return found == volumes.end() ? nullptr : &*found;
}

Result<> resolve_mount(Mount& mount, const UserName& user, const Catalog& catalog) {
  auto resolved = guarded([&] { resolve(mount, user, catalog); });
  if (!resolved) resolved.error().message.insert(0, text("the mount at {}: ", printable(mount.path)));
  return resolved;
}

Result<std::pair<std::string, std::string>> locate(const std::string& path, const Catalog& catalog) {
  const Volume* holder = nullptr;
  for (const Volume& volume : catalog.volumes) {
    if (path_below(volume.path, path) && (holder == nullptr || volume.path.size() > holder->path.size()))
      holder = &volume;
  }
  if (holder != nullptr) return std::pair(holder->name, path_below(holder->path, path).value_or(""));
  return failure(
      Fault::NotFound,
      text("no volume holds {}; an administrator adds one with `troupe volume add`", in_quotes(path)));
}

Result<> add_version(Asset& asset, AssetVersion version) {
  if (version.version.empty()) version.version = std::to_string(asset.last_number + 1);
  if (std::ranges::count(asset.versions, version.version, &AssetVersion::version) != 0) {
    return failure(Fault::Conflict, text("{} {} already has version {}, which never changes; add another",
                                         asset.kind, asset.name, version.version));
  }
  if (version.version == "latest")
    return failure(Fault::Invalid, "`latest` stands for the newest version; name this one otherwise");
  if (asset.versions.size() >= most_versions) {
    return failure(Fault::Conflict, text("{} {} is at the limit of {} versions; delete some", asset.kind,
                                         asset.name, most_versions));
  }
  const std::int64_t number = parse_integer(version.version).value_or(0);
  asset.last_number =
      std::max(asset.last_number, static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0)));
  asset.versions.push_back(std::move(version));
  return {};
}

}  // namespace troupe
