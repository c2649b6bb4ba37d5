#pragma once

#include <deque>

#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/audit.hpp"

namespace troupe {

// A read, a decision and a write. `decide` runs on the store's thread, and throws Failure to refuse.
struct Transaction {
  std::function<Batch(const Snapshot&)> decide;
  std::function<void(const Result<>&)> then;
  Trail trail;
};

// Runs an actor's transactions one at a time, so that each sees what the one before it wrote. The actor
// hands over its Loaded<Batch> and Written.
template <class Interface>
class Transactions {
 public:
  explicit Transactions(Self<Interface> self) : self_(std::move(self)) {}

  void add(Transaction transaction) {
    queue_.push_back(std::move(transaction));
    if (queue_.size() == 1) load(self_, queue_.front().decide);
  }

  void on(Loaded<Batch> decided) {
    if (decided.result) write_trail(*decided.result, queue_.front().trail);
    if (!decided.result || decided.result->empty()) {
      on(Written{decided.result.map([](const Batch& /*nothing*/) {})});
      return;
    }
    self_.send(journal_address(),
               Commit{.batch = std::move(*decided.result), .done = self_.template reply<Written>()});
  }

  void on(const Written& written) {
    queue_.front().then(written.result);
    queue_.pop_front();
    if (!queue_.empty()) load(self_, queue_.front().decide);
  }

  [[nodiscard]] std::size_t waiting() const { return queue_.size(); }

 private:
  Self<Interface> self_;
  std::deque<Transaction> queue_;
};

}  // namespace troupe
