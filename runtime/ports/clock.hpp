#pragma once

#include <functional>
#include <memory>

#include "runtime/base/time.hpp"

namespace troupe {

// Keeps a timer or a subscription alive; dropping the last copy cancels it. A callback that is already
// under way on an adapter's thread may still finish.
using Lifetime = std::shared_ptr<void>;

inline Lifetime on_drop(std::function<void()> cancel) {
  static char something = 0;  // So that the result tests true.
  return {&something, [cancel = std::move(cancel)](const void* /*something*/) { cancel(); }};
}

// A port is neither copied nor moved: actors and adapters hold references to it.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  virtual ~Pinned() = default;
};

class Clock : public Pinned {
 public:
  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual Uptime uptime() const = 0;
  [[nodiscard]] virtual Lifetime after(Duration delay, std::function<void()> fire) = 0;
};

}  // namespace troupe
