#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/model/protocol.hpp"

namespace troupe {

// The latest measurements of each node. They are shown and never stored, and no decision reads them.
class Board {
 public:
  struct Storage {
    StorageUse use;
    Time measured_at;  // By the controller's clock.
  };
  struct Readings {
    std::vector<CardUse> cards;
    std::map<RunKey, Storage> storage;
  };

  // Any thread may call these.
  void post(const NodeName& node, const Report& report, Time now);
  [[nodiscard]] std::shared_ptr<const Readings> of(const NodeName& node) const;

 private:
  mutable std::mutex mutex_;
  std::map<NodeName, std::shared_ptr<const Readings>> nodes_;
};

}  // namespace troupe
