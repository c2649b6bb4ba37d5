#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "runtime/ports/clock.hpp"

namespace troupe {

// An adapter's thread. It runs jobs in order, timers, and handlers of readable descriptors.
class Worker : public Pinned {
 public:
  using Job = std::function<void()>;

  explicit Worker(const char* name);
  ~Worker() override { stop(); }

  void post(Job job);
  [[nodiscard]] Lifetime after(Duration delay, Job job);

  // Only from the worker's own thread.
  void watch(int fd, Job readable);
  void unwatch(int fd);

  // Finishes the jobs that were posted, and drops any that come later.
  void stop();

 private:
  class Loop;
  std::shared_ptr<Loop> loop_;
  std::thread thread_;
};

}  // namespace troupe
