#include "persistence/records/catalog.hpp"

#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"

namespace troupe {

std::vector<Volume> read_volumes(const Snapshot& snapshot) {
  return read_records<Volume>(snapshot, {.prefix = keys::volume("")});
}

Write write_volume(const Volume& volume) {
  return {.key = keys::volume(volume.name), .value = encode(volume)};
}

std::optional<Asset> read_asset(const Snapshot& snapshot, SourceKind kind, const std::string& name) {
  return read_record<Asset>(snapshot, keys::asset(name_of(kind), name));
}

std::vector<Asset> read_assets(const Snapshot& snapshot, SourceKind kind) {
  return read_records<Asset>(snapshot, {.prefix = keys::asset(name_of(kind), "")});
}

Write write_asset(const Asset& asset) {
  return {.key = keys::asset(name_of(asset.kind), asset.name),
          .value = asset.versions.empty() ? std::nullopt : std::optional(encode(asset))};
}

std::optional<Secret> read_secret(const Snapshot& snapshot, const UserName& owner, const std::string& name) {
  return read_record<Secret>(snapshot, keys::secret(owner, name));
}

std::vector<Secret> read_secrets(const Snapshot& snapshot, const UserName& owner) {
  return read_records<Secret>(snapshot, {.prefix = keys::secret(owner, "")});
}

Write write_secret(const Secret& secret) {
  return {.key = keys::secret(secret.owner, secret.name), .value = encode(secret)};
}

void check_catalog(const Snapshot& snapshot) {
  read_volumes(snapshot);
  for (const SourceKind kind : {SourceKind::Dataset, SourceKind::Model}) read_assets(snapshot, kind);
  read_records<Secret>(snapshot, {.prefix = keys::secrets});
}

}  // namespace troupe
