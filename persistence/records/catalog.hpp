#pragma once

#include "runtime/model/catalog.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// Those that commands have added; the cluster file has its own.
std::vector<Volume> read_volumes(const Snapshot& snapshot);
Write write_volume(const Volume& volume);

std::optional<Asset> read_asset(const Snapshot& snapshot, SourceKind kind, const std::string& name);
std::vector<Asset> read_assets(const Snapshot& snapshot, SourceKind kind);
// One that has no version left is deleted.
Write write_asset(const Asset& asset);

std::optional<Secret> read_secret(const Snapshot& snapshot, const UserName& owner, const std::string& name);
std::vector<Secret> read_secrets(const Snapshot& snapshot, const UserName& owner);
Write write_secret(const Secret& secret);

// It throws Failure if any record is damaged.
void check_catalog(const Snapshot& snapshot);

}  // namespace troupe
