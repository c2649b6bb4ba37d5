#pragma once

#include <string>

namespace troupe {

// An encoded message from the other end of a link.
struct Frame {
  std::string bytes;
};

// The other end has had its time to acknowledge.
struct Resend {};

}  // namespace troupe
