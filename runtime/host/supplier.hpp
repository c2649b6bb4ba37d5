#pragma once

#include <functional>
#include <mutex>

#include "runtime/base/reply.hpp"
#include "runtime/model/supplies.hpp"

namespace troupe {

// A node's way to what the controller keeps for its runs. Steps of preparation may outlive the daemon's other
// parts, so they share this.
class Supplier {
 public:
  using Source = std::function<void(const Fetch&, const Reply<std::string>&)>;

  // Once it is set to none, the earlier one is no longer in use.
  void set(Source source);

  // Waits out an outage of the controller, until `check` throws. It throws Failure.
  std::string fetch(const Fetch& fetch, const std::function<void()>& check);

 private:
  std::mutex mutex_;
  Source source_;
};

}  // namespace troupe
