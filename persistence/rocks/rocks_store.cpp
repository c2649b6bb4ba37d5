#include "persistence/rocks/rocks_store.hpp"

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>
#include <sys/statvfs.h>

#include "runtime/posix/worker.hpp"

namespace troupe {
namespace {

using Database = std::shared_ptr<rocksdb::DB>;

constexpr std::uint64_t reserve = std::uint64_t{4} << 20U;

rocksdb::Options tuned() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.write_buffer_size = std::size_t{16} << 20U;
  options.compression = rocksdb::kLZ4Compression;
  options.max_open_files = 256;
  options.max_file_opening_threads = 1;
  options.allow_fallocate = false;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  // A torn last write was never acknowledged. Damage anywhere else must not pass for the end of the log.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw Failure(Fault::Internal, "cannot read the store: " + status.ToString());
}

// The first key that does not start with `prefix`, which must hold a byte below 0xFF.
std::string past(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
  return prefix;
}

class RocksSnapshot final : public Snapshot {
 public:
  explicit RocksSnapshot(Database database) : database_(std::move(database)) { options_.snapshot = database_->GetSnapshot(); }
  ~RocksSnapshot() override { database_->ReleaseSnapshot(options_.snapshot); }

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const override {
    std::string value;
    const rocksdb::Status status = database_->Get(options_, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value;
  }

  void scan(const Range& range, const Visit& visit) const override {
    const std::string end = past(range.prefix);
    const rocksdb::Slice lower(std::max(range.prefix, range.from));
    const rocksdb::Slice upper(end);
    rocksdb::ReadOptions bounded = options_;
    bounded.iterate_lower_bound = &lower;
    bounded.iterate_upper_bound = &upper;
    const std::unique_ptr<rocksdb::Iterator> entry(database_->NewIterator(bounded));
    range.backwards ? entry->SeekToLast() : entry->SeekToFirst();
    while (entry->Valid() && visit(entry->key().ToStringView(), entry->value().ToStringView())) {
      range.backwards ? entry->Prev() : entry->Next();
    }
    check(entry->status());
  }

 private:
  Database database_;
  rocksdb::ReadOptions options_;
};

class RocksStore final : public Store {
 public:
  RocksStore(Path folder, Database database) : folder_(std::move(folder)), database_(std::move(database)) {}

  void write(Batch batch, Reply<> done) override {
    worker_.post([this, batch = std::move(batch), done = std::move(done)] { done(apply(batch)); });
  }

  void read(std::function<void(const Snapshot&)> job) override {
    worker_.post([this, job = std::move(job)] { job(RocksSnapshot(database_)); });
  }

  std::unique_ptr<Snapshot> snapshot() override { return std::make_unique<RocksSnapshot>(database_); }

  [[nodiscard]] bool nearly_full() const override {
    struct statvfs disk {};
    return statvfs(folder_.c_str(), &disk) == 0 && disk.f_blocks != 0 && disk.f_bavail * disk.f_frsize < reserve;
  }

 private:
  Result<> apply(const Batch& batch) {
    rocksdb::WriteBatch updates;
    for (const auto& [key, value] : batch) value ? updates.Put(key, *value) : updates.Delete(key);
    rocksdb::WriteOptions options;
    options.sync = true;
    // After a failure RocksDB refuses all writes until it is resumed.
    if (failed_ && !nearly_full()) database_->Resume();
    const rocksdb::Status status = database_->Write(options, &updates);
    failed_ = !status.ok();
    if (status.ok()) return {};
    return failure(Fault::Storage, "cannot write to the store: " + status.ToString());
  }

  Path folder_;
  Database database_;
  bool failed_ = false;
  Worker worker_{"store"};
};

}  // namespace

Result<std::unique_ptr<Store>> open_rocks_store(const Path& folder) {
  if (auto made = make_folder(folder); !made) return failure(made.error());
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(tuned(), folder, &opened);
  if (!status.ok()) return failure(Fault::Storage, "cannot open the store in " + folder.string() + ": " + status.ToString());
  return std::make_unique<RocksStore>(folder, Database(opened));
}

}  // namespace troupe
