#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/base/text.hpp"

namespace troupe {

enum class Access : std::uint8_t { Read, Write };
constexpr auto names(Access /*tag*/) { return name_list("r", "rw"); }

enum class SourceKind : std::uint8_t { Volume, Dataset, Model };
constexpr auto names(SourceKind /*tag*/) { return name_list("volume", "dataset", "model"); }

struct FolderQuota {
  std::string folder;  // On the nodes.
  Bytes limit;

  friend bool operator==(const FolderQuota&, const FolderQuota&) = default;
};

// Where a mount's files are. No symbolic link may lead out of `root`/`fence`.
struct MountSource {
  std::string root;    // The volume's path on the nodes.
  std::string fence;   // Within the volume: what the owner may reach.
  std::string folder;  // Within the fence.
  bool create = false;
  std::vector<FolderQuota> quotas;  // That writes count toward.

  friend bool operator==(const MountSource&, const MountSource&) = default;

  [[nodiscard]] std::string path() const;
};

// The cluster fills in the version, the access and the source when the task is submitted.
struct Mount {
  SourceKind kind = SourceKind::Volume;
  std::string name;
  std::string version;
  std::string subpath;
  std::string path;
  std::optional<Access> access;
  MountSource source;
  bool scratch = false;  // It is no volume, but a folder of this name that starts empty in each replica.
  Strings only;          // The roles and init steps that have it; all, if empty.

  friend bool operator==(const Mount&, const Mount&) = default;

  // "volume ckpt", "dataset c4:2"
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool is_for(const std::string& role) const;
};

// Paths here are text, with no `.`, `..` or doubled slash, and none at the end. An empty one is the top.
std::string joined_path(const std::string& folder, const std::string& below);
// What is left of `path` below `folder`; none if it is not there.
std::optional<std::string> path_below(const std::string& folder, const std::string& path);
// None if `..` leads above its start.
std::optional<std::string> tidy_path(std::string_view written);

// Whether a mount there would hide what programs need, or replace what they trust.
bool is_system_folder(const std::string& path);

// Where a path that a replica sees is on the node, if it is in one of these.
std::optional<std::string> outside_path(const std::vector<Mount>& mounts, const std::string& path);

}  // namespace troupe
