#pragma once

#include <map>

#include "runtime/memory/world.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

class MemoryStore final : public Store {
 public:
  using Data = std::map<std::string, std::string>;

  explicit MemoryStore(World& world) : lane_(world) {}

  void write(Batch batch, Reply<> done) override;
  void read(std::function<void(const Snapshot&)> job) override;
  std::unique_ptr<Snapshot> snapshot() override;
  [[nodiscard]] bool nearly_full() const override { return false; }

  // Loses the writes that were not yet synced, and the answers to those that were.
  void crash() { lane_.drop_pending(); }
  void fail_writes(bool failing) { failing_ = failing; }
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  Result<> apply(const Batch& batch);

  Lane lane_;
  std::shared_ptr<Data> data_ = std::make_shared<Data>();
  bool failing_ = false;
};

}  // namespace troupe
