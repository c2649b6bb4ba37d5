#pragma once

#include <rocksdb/db.h>

#include <memory>

#include "runtime/posix/files.hpp"

namespace troupe {

using Database = std::shared_ptr<rocksdb::DB>;

enum class Opening : std::uint8_t { ToWrite, ToRead };

// RocksDB with the options that the store needs.
Result<Database> open_database(const Path& folder, Opening opening);

// Opens it to read, which changes no file, and checks every block if it has at most `most` bytes. Null if
// there is no store yet.
Result<Database> inspect_database(const Path& folder, Bytes most);

}  // namespace troupe
