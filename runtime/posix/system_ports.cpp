#include "runtime/posix/system_ports.hpp"

#include <sys/random.h>

#include "runtime/base/format.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

std::uint64_t SystemRandom::next() {
  std::uint64_t value = 0;
  while (getrandom(&value, sizeof value, 0) < 0) {
    if (errno != EINTR) throw Failure(system_failure("cannot get random bytes").value());
  }
  return value;
}

std::string SystemRandom::token() { return text("{:016x}{:016x}{:016x}", next(), next(), next()); }

}  // namespace troupe
