#include "runtime/shim/freezer.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>

#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

Freezer::Freezer() : timer_(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK)) {}

void Freezer::renew(Uptime until) {
  until_ = until;
  // Zero turns the alarm off.
  const Duration at = lapsed() ? Duration{} : until.time_since_epoch();
  const itimerspec alarm{.it_value = {.tv_sec = at / 1s, .tv_nsec = at % 1s / 1ns}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &alarm, nullptr);
}

bool Freezer::lapsed() const { return boot_time() >= until_; }

bool Freezer::enforce(RunStatus& status) {
  const bool due = lapsed();
  if (due) renew(until_);
  if (std::exchange(status.frozen, due) == due) return false;
  if (due) {
    freeze_tree(getpid());
    frozen_at_ = boot_time();
  } else {
    signal_tree(getpid(), {SIGCONT});
    status.frozen_for += thawed_at_.emplace(boot_time()) - frozen_at_;
  }
  return true;
}

bool Freezer::just_thawed() const { return thawed_at_ && boot_time() - *thawed_at_ < 1min; }

}  // namespace troupe
