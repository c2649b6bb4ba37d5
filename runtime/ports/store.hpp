#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/reply.hpp"
#include "runtime/ports/clock.hpp"

namespace troupe {

struct Write {
  std::string key;
  std::optional<std::string> value;  // Empty deletes the key.
  bool sweeping = false;             // It deletes every key that starts with this one.
};

// Applied in order, all or nothing.
using Batch = std::vector<Write>;

struct Range {
  std::string prefix;
  std::string from;  // Skips the keys before this one.
  bool backwards = false;
  std::string before;  // Skips this key, and those after it.
};

// The store at one moment. A read that fails throws Failure.
class Snapshot : public Pinned {
 public:
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  [[nodiscard]] virtual std::optional<std::string> get(const std::string& key) const = 0;
  // In the order of the keys, until `visit` returns false.
  virtual void scan(const Range& range, const Visit& visit) const = 0;
};

class Store : public Pinned {
 public:
  // Answers once the batch is synced. No snapshot shows it earlier.
  virtual void write(Batch batch, Reply<> done) = 0;
  // Runs `job` off the caller's thread, after every earlier write.
  virtual void read(std::function<void(const Snapshot&)> job) = 0;
  // For readers that may block and need not wait for writes.
  [[nodiscard]] virtual std::unique_ptr<Snapshot> snapshot() = 0;
  // What little room is left must go to the tasks that are already there.
  [[nodiscard]] virtual bool nearly_full() const = 0;
};

}  // namespace troupe
