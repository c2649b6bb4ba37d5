#include "runtime/posix/system_ports.hpp"

#include <sys/random.h>

#include <ctime>

#include "runtime/base/format.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

Uptime boot_time() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return Uptime{std::chrono::seconds{now.tv_sec} + Duration{now.tv_nsec / 1000}};
}

std::uint64_t SystemRandom::next() {
  std::uint64_t value = 0;
  while (getrandom(&value, sizeof value, 0) < 0) {
    if (errno != EINTR) throw Failure(system_failure("cannot get random bytes").value());
  }
  return value;
}

std::string SystemRandom::token() { return text("{:016x}{:016x}{:016x}", next(), next(), next()); }

}  // namespace troupe
