#pragma once

#include <string>

namespace troupe {

// An encoded message from the other end of a link.
struct Frame {
  std::string bytes;
};

inline std::string trace_of(const Frame& frame) {
  return frame.bytes.empty() ? "the connection changed" : std::to_string(frame.bytes.size()) + " bytes";
}

// The other end has had its time to acknowledge.
struct Resend {};

}  // namespace troupe
