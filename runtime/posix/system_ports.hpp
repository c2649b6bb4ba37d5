#pragma once

#include "runtime/ports/random.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

inline Time wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Uptime boot_time();

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return wall_time(); }
  [[nodiscard]] Uptime uptime() const override { return boot_time(); }
  Lifetime after(Duration delay, std::function<void()> fire) override {
    return worker_.after(delay, std::move(fire));
  }
  // No timer fires after this.
  void stop() { worker_.stop(); }

 private:
  Worker worker_{"clock"};
};

// The kernel's generator, good enough for secrets.
class SystemRandom final : public Random {
 public:
  std::uint64_t next() override;
  std::string token();
};

}  // namespace troupe
