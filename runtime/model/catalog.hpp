#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/mount.hpp"

namespace troupe {

// Who may use a folder, and how much it may hold. The user `*` is everyone.
struct FolderRules {
  std::map<std::string, Access> users;
  std::map<std::string, Access> projects;
  std::optional<Bytes> quota;

  friend bool operator==(const FolderRules&, const FolderRules&) = default;
};

// Its grants add to those of the volume, and of the directories above it.
struct VolumeDirectory : FolderRules {
  std::string path;  // Within the volume.

  friend bool operator==(const VolumeDirectory&, const VolumeDirectory&) = default;
};

// A folder that is at the same path on all nodes. With no grant at all, everyone may write.
struct Volume : FolderRules {
  std::string name;
  std::string path;
  std::vector<VolumeDirectory> directories;

  friend bool operator==(const Volume&, const Volume&) = default;
};

struct FileSum {
  std::string path;
  Bytes size;
  std::string sha256;

  friend bool operator==(const FileSum&, const FileSum&) = default;
};

// Where a model came from. It outlives the task.
struct Lineage {
  TaskId task;
  std::string image;
  std::string image_digest;
  std::string upload;
  std::string command;
  Strings inputs;        // The datasets and models that it mounted.
  std::string checksum;  // Of all files; empty if the controller could not see them.
  std::vector<FileSum> files;

  friend bool operator==(const Lineage&, const Lineage&) = default;
};

struct AssetVersion {
  std::string version;
  std::string volume;
  std::string folder;  // Within the volume.
  UserName by;
  Time created_at;
  std::optional<Lineage> lineage;

  friend bool operator==(const AssetVersion&, const AssetVersion&) = default;
};

// A dataset or a model.
struct Asset {
  SourceKind kind = SourceKind::Dataset;
  std::string name;
  UserName owner;
  std::string description;
  std::vector<AssetVersion> versions;  // Oldest first.
  std::uint64_t last_number = 0;       // So that a deleted version's number is not given again.

  friend bool operator==(const Asset&, const Asset&) = default;
};

struct Secret {
  UserName owner;
  std::string name;
  std::string sealed;
  std::string registry;  // If it is USER:PASSWORD for the images there.
  Time created_at;
  Time updated_at;

  friend bool operator==(const Secret&, const Secret&) = default;
};

}  // namespace troupe
