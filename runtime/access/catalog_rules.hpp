#pragma once

#include <functional>

#include "runtime/access/authorize.hpp"
#include "runtime/model/catalog.hpp"
#include "runtime/model/pool.hpp"

namespace troupe {

// Who may mount what. docs/storage.md is the manual.

struct Clearance {
  Access access = Access::Read;
  std::string fence;  // The outermost directory whose grant allows this much.
};

// The most that the user may do with a folder of the volume. Being an administrator gives nothing.
std::optional<Clearance> clearance_for(const UserName& user, const Volume& volume, const std::string& path,
                                       const std::vector<Project>& projects, Access wanted = Access::Write);

// With no grant at all, everyone may write.
bool is_open(const Volume& volume);

// Whether the user may use any part of it.
bool concerns(const UserName& user, const Volume& volume, const std::vector<Project>& projects);

// What a submission is checked against.
struct Catalog {
  std::vector<Volume> volumes;
  std::function<std::optional<Asset>(SourceKind, const std::string&)> asset;
  std::vector<Project> projects;

  [[nodiscard]] const Volume* volume(const std::string& name) const;
};

// Fills in its version, access and source; or says why the user may not have it.
Result<> resolve_mount(Mount& mount, const UserName& user, const Catalog& catalog);

// The volume that holds this path of the nodes, and the folder within it.
Result<std::pair<std::string, std::string>> locate(const std::string& path, const Catalog& catalog);

// With no version of its own, it gets the next number.
Result<> add_version(Asset& asset, AssetVersion version);

}  // namespace troupe
