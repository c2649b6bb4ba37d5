#pragma once

#include <cstdint>

#include "runtime/ports/clock.hpp"

namespace troupe {

class Random : public Pinned {
 public:
  virtual std::uint64_t next() = 0;
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
};

}  // namespace troupe
