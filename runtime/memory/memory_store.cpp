#include "runtime/memory/memory_store.hpp"

namespace troupe {
namespace {

class MemorySnapshot final : public Snapshot {
 public:
  explicit MemorySnapshot(std::shared_ptr<const MemoryStore::Data> data) : data_(std::move(data)) {}

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const override {
    const auto found = data_->find(key);
    return found == data_->end() ? std::nullopt : std::optional(found->second);
  }

  void scan(const Range& range, const Visit& visit) const override {
    const auto first = data_->lower_bound(std::max(range.prefix, range.from));
    auto end = first;
    while (end != data_->end() && end->first.starts_with(range.prefix) &&
           (range.before.empty() || end->first < range.before))
      ++end;
    const auto walk = [&](auto entry, const auto& last) {
      while (entry != last && visit(entry->first, entry->second)) ++entry;
    };
    if (range.backwards) {
      walk(std::reverse_iterator(end), std::reverse_iterator(first));
    } else {
      walk(first, end);
    }
  }

 private:
  std::shared_ptr<const MemoryStore::Data> data_;
};

}  // namespace

void MemoryStore::write(Batch batch, Reply<> done) {
  // Syncing and answering are two steps, so that a crash can fall between them.
  const auto result = std::make_shared<Result<>>();
  lane_.post([this, batch = std::move(batch), result] { *result = apply(batch); });
  lane_.post([done = std::move(done), result] { done(*result); });
}

Result<> MemoryStore::apply(const Batch& batch) {
  const auto refusal = [] { return failure(Fault::Storage, "No space left on device"); };
  if (failing_ && !world_.chance(stored_anyway_)) return refusal();
  if (data_.use_count() > 1) data_ = std::make_shared<Data>(*data_);
  for (const auto& [key, value, sweeping] : batch) {
    if (sweeping) {
      for (auto entry = data_->lower_bound(key); entry != data_->end() && entry->first.starts_with(key);)
        entry = data_->erase(entry);
    } else if (value) {
      (*data_)[key] = *value;
    } else {
      data_->erase(key);
    }
  }
  on_stored(batch);
  return failing_ ? Result<>(refusal()) : Result<>();
}

void MemoryStore::read(std::function<void(const Snapshot&)> job) {
  lane_.post([this, job = std::move(job)] { job(MemorySnapshot(data_)); });
}

std::unique_ptr<Snapshot> MemoryStore::snapshot() { return std::make_unique<MemorySnapshot>(data_); }

}  // namespace troupe
