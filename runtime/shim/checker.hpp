#pragma once

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// A child of the shim that runs the health check again and again, so that it is frozen and killed with the
// replica, and needs no agent.
class Checker {
 public:
  Result<> start(const Launch& launch, const HealthCheck& check, pid_t anchor);
  void stop();

  [[nodiscard]] const Fd& reports() const { return reports_; }
  void read_reports();

  [[nodiscard]] bool healthy() const { return healthy_; }
  // Once the check has failed for all of its timeout.
  [[nodiscard]] const std::optional<Obstruction>& given_up() const { return given_up_; }

 private:
  pid_t pid_ = 0;
  Fd reports_;
  bool healthy_ = false;
  std::optional<Obstruction> given_up_;
};

}  // namespace troupe
