#include "persistence/rocks/rocks_store.hpp"

#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>

#include <mutex>

#include "persistence/rocks/database.hpp"
#include "persistence/rocks/disk_reserve.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {
namespace {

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
  explicit RocksSnapshot(Database database) : database_(std::move(database)) {
    options_.snapshot = database_->GetSnapshot();
  }
  ~RocksSnapshot() override { database_->ReleaseSnapshot(options_.snapshot); }

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const override {
    std::string value;
    const rocksdb::Status status = database_->Get(options_, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value;
  }

  void scan(const Range& range, const Visit& visit) const override {
    const std::string end =
        range.before.empty() ? past(range.prefix) : std::min(past(range.prefix), range.before);
    if (end <= std::max(range.prefix, range.from)) return;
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

class RocksStore final : public DiskStore {
 public:
  RocksStore(const Path& folder, std::function<bool()> still_ours)
      : folder_(folder), still_ours_(std::move(still_ours)), reserve_(folder) {
    must(make_folder(folder));
    reserve_.adjust();
    database_ = must(open_database(folder, Opening::ToWrite));
  }

  // So that the next start has no log to replay.
  ~RocksStore() override {
    worker_.stop();
    if (database_ && !failed_ && !reserve_.nearly_full() && still_ours_())
      database_->Flush({}).PermitUncheckedError();
  }

  void write(Batch batch, Reply<> done) override {
    worker_.post([this, batch = std::move(batch), done = std::move(done)] { done(apply(batch)); });
  }

  void read(std::function<void(const Snapshot&)> job) override {
    worker_.post([this, job = std::move(job)] {
      if (failed_) reopen();
      if (const auto now = guarded([&] { return snapshot(); })) job(**now);
    });
  }

  std::unique_ptr<Snapshot> snapshot() override { return std::make_unique<RocksSnapshot>(database()); }

  Result<> checkpoint(const Path& folder) override {
    return guarded([&] {
      const Database source = database();
      rocksdb::Checkpoint* made = nullptr;
      check(rocksdb::Checkpoint::Create(source.get(), &made));
      const rocksdb::Status status = std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder);
      if (!status.ok()) throw Failure(Fault::Storage, "cannot copy the store: " + status.ToString());
    });
  }

  [[nodiscard]] bool nearly_full() const override { return reserve_.nearly_full(); }

 private:
  Database database() {
    const std::scoped_lock lock(mutex_);
    if (!database_) throw Failure(Fault::Storage, "the store cannot be opened; see troupe.log");
    return database_;
  }

  Result<> apply(const Batch& batch) {
    const auto lost = failure(Fault::Unavailable, "this controller has lost the lock on its home");
    if (!still_ours_()) return lost;
    if (batch.empty() && !failed_) return {};
    reserve_.adjust();
    if (failed_) reopen();
    if (failed_) return failure(*failed_);
    rocksdb::WriteBatch updates;
    for (const auto& [key, value, sweeping] : batch) {
      if (sweeping) {
        updates.DeleteRange(key, past(key));
      } else {
        value ? updates.Put(key, *value) : updates.Delete(key);
      }
    }
    rocksdb::WriteOptions options;
    options.sync = true;
    const rocksdb::Status status = database_->Write(options, &updates);
    if (status.ok()) return still_ours_() ? Result<>{} : lost;
    return failure(failed_.emplace(Error{Fault::Storage, "cannot write to the store: " + status.ToString()}));
  }

  // After one failed write RocksDB takes no more. Until it can be opened afresh, it still serves reads.
  void reopen() {
    const auto now = std::chrono::steady_clock::now();
    const std::scoped_lock lock(mutex_);
    if (database_.use_count() > 1 || now < next_reopen_ || free_space(folder_) < one_mebibyte ||
        !still_ours_()) {
      return;
    }
    next_reopen_ = now + 200ms;
    database_.reset();
    const auto opened = open_database(folder_, Opening::ToWrite);
    if (opened) failed_.reset();
    database_ = (opened ? opened : open_database(folder_, Opening::ToRead)).value_or(nullptr);
  }

  Path folder_;
  std::function<bool()> still_ours_;
  DiskReserve reserve_;
  std::mutex mutex_;  // For replacing the database, which only the worker does.
  Database database_;
  std::optional<Error> failed_;
  std::chrono::steady_clock::time_point next_reopen_;
  Worker worker_{"store"};
};

}  // namespace

Result<std::unique_ptr<DiskStore>> open_rocks_store(const Path& folder, std::function<bool()> still_ours) {
  return guarded([&]() -> std::unique_ptr<DiskStore> {
    return std::make_unique<RocksStore>(folder, std::move(still_ours));
  });
}

Result<std::unique_ptr<Snapshot>> inspect_rocks_store(const Path& folder, Bytes checked) {
  return inspect_database(folder, checked).map([](const Database& database) -> std::unique_ptr<Snapshot> {
    return database ? std::make_unique<RocksSnapshot>(database) : nullptr;
  });
}

}  // namespace troupe
