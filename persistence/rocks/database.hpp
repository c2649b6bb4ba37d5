#pragma once

#include <rocksdb/db.h>

#include <memory>

#include "runtime/posix/files.hpp"

namespace troupe {

using Database = std::shared_ptr<rocksdb::DB>;

enum class Opening : std::uint8_t { ToWrite, ToRead };

// RocksDB with the options that the store needs.
Result<Database> open_database(const Path& folder, Opening opening);

}  // namespace troupe
