#pragma once

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Keeps the calling process's descendants stopped whenever their lease has lapsed.
class Freezer {
 public:
  Freezer();

  [[nodiscard]] const Fd& timer() const { return timer_; }  // Readable when the lease lapses.
  void renew(Uptime until);
  [[nodiscard]] bool lapsed() const;
  // Freezes or thaws as the lease demands. Whether that changed `status`.
  bool enforce(RunStatus& status);
  // A program that wakes to find its peers and its connections gone takes a while to fail.
  [[nodiscard]] bool just_thawed() const;

 private:
  Fd timer_;
  Uptime until_;
  Uptime frozen_at_;
  std::optional<Uptime> thawed_at_;
};

}  // namespace troupe
