#include "persistence/rocks/database.hpp"

#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/table_properties_collectors.h>

#include <array>
#include <cstdio>
#include <mutex>
#include <span>

#include "runtime/logging/log.hpp"

// The linker names these after the section that tools/cmake/Libraries.cmake makes.
using Initialiser = void (*)();
extern const Initialiser initialisers_begin asm("__start_rocksdb_initialisers");
extern const Initialiser initialisers_end asm("__stop_rocksdb_initialisers");

namespace troupe {
namespace {

void initialise_library() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const Initialiser initialise : std::span(&initialisers_begin, &initialisers_end)) initialise();
  });
}

// RocksDB's own log file would abort the process on a full disk: Debian builds it with assertions.
class Warnings final : public rocksdb::Logger {
 public:
  Warnings() : Logger(rocksdb::WARN_LEVEL) {}

  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}

  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    std::array<char, 1024> line{};
    if (std::vsnprintf(line.data(), line.size(), format, arguments) > 0) {
      log_info(std::string("RocksDB: ") + line.data());
    }
  }
};

// Its own recovery can keep a log that it then refuses to write to. The store reopens it instead.
class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }
};

rocksdb::Options tuned() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.write_buffer_size = std::size_t{16} << 20U;
  options.compression = rocksdb::kLZ4Compression;
  options.max_open_files = 256;
  // Every flush spans all kinds of keys, so its compaction rewrites the whole first level.
  options.max_bytes_for_level_base = std::size_t{32} << 20U;
  options.target_file_size_base = std::size_t{16} << 20U;
  // No insert hints, though they are faster: in RocksDB 7.8 they are unsafe beside DeleteRange.
  // Large blocks make a small index, and a partitioned one need not stay in memory. So a long history adds
  // little to start-up.
  rocksdb::BlockBasedTableOptions tables;
  tables.block_size = std::size_t{32} << 10U;
  tables.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  // Each task leaves deleted keys in the indexes of live tasks, which every list would have to step over.
  options.table_properties_collector_factories.push_back(
      rocksdb::NewCompactOnDeletionCollectorFactory(4096, 3072));
  options.max_file_opening_threads = 1;
  options.allow_fallocate = false;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.info_log = std::make_shared<Warnings>();
  options.listeners.push_back(std::make_shared<NoRecovery>());
  options.max_bgerror_resume_count = 0;
  // A torn last write was never acknowledged. Damage anywhere else must not pass for the end of the log.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

}  // namespace

Result<Database> open_database(const Path& folder, Opening opening) {
  initialise_library();
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = opening == Opening::ToWrite
                                     ? rocksdb::DB::Open(tuned(), folder, &opened)
                                     : rocksdb::DB::OpenForReadOnly(tuned(), folder, &opened);
  if (!status.ok()) {
    return failure(Fault::Storage, "cannot open the store in " + folder.string() + ": " + status.ToString());
  }
  return Database(opened);
}

Result<Database> inspect_database(const Path& folder, Bytes most) {
  namespace fs = std::filesystem;
  Bytes size;
  bool has_data = false;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".sst" && entry.path().extension() != ".log") continue;
    has_data = true;
    size.value += static_cast<std::int64_t>(entry.file_size(error));
  }
  if (!fs::exists(folder / "CURRENT", error) && !has_data) return nullptr;
  auto database = open_database(folder, Opening::ToRead);
  if (!database || size > most) return database;
  if (const rocksdb::Status status = (*database)->VerifyChecksum(); !status.ok()) {
    return failure(Fault::Storage, "the store in " + folder.string() + " is corrupt: " + status.ToString());
  }
  return database;
}

}  // namespace troupe
