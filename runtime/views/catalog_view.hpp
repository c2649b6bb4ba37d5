#pragma once

#include "runtime/formats/volume_tables.hpp"
#include "runtime/model/catalog.hpp"

namespace troupe {

// Volumes, datasets, models and secrets, as the API shows and takes them.

struct FolderView {
  std::string path;
  std::optional<Access> your_access;
  std::map<std::string, Access> access;
  std::map<std::string, Access> projects;
  std::optional<Bytes> quota;
  std::optional<Bytes> used;
};

struct VolumeView : FolderView {
  std::string name;
  bool from_file = false;
  std::optional<Bytes> capacity;
  std::optional<Bytes> free;
  std::optional<Time> measured_at;
  std::vector<FolderView> directories;
};

struct AssetRequest {
  std::string name;
  std::optional<std::string> version;
  std::optional<std::string> volume;
  std::optional<std::string> subpath;
  std::optional<std::string> path;
  std::optional<std::string> description;
};

struct ModelRegistration {
  std::string name;
  std::optional<std::string> version;
  std::optional<std::string> path;
  std::optional<std::string> description;
};

struct AssetUpdate {
  std::string description;
};

struct AssetView {
  std::string name;
  UserName owner;
  std::string description;
  std::vector<AssetVersion> versions;
};

inline constexpr std::int64_t longest_secret = 65536;

struct SecretUpdate {
  std::optional<std::string> value;
  std::optional<std::string> registry;
};

struct SecretRequest : SecretUpdate {
  std::string name;
};

struct SecretView {
  std::string name;
  std::optional<std::string> registry;
  Time created_at;
  Time updated_at;
};

struct UploadQuery {
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

struct UploadView {
  bool complete = false;
};

const Fields& table(const FolderView* type);
const Fields& table(const VolumeView* type);
const Fields& table(const AssetRequest* type);
const Fields& table(const AssetUpdate* type);
const Fields& table(const ModelRegistration* type);
const Fields& table(const FileSum* type);
const Fields& table(const Lineage* type);
const Fields& table(const AssetVersion* type);
const Fields& table(const AssetView* type);
const Fields& table(const SecretUpdate* type);
const Fields& table(const SecretRequest* type);
const Fields& table(const SecretView* type);
const Fields& table(const UploadQuery* type);
const Fields& table(const UploadView* type);

SecretView view_of(const Secret& secret);

}  // namespace troupe
