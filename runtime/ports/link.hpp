#pragma once

#include <functional>
#include <string>

#include "runtime/ports/clock.hpp"

namespace troupe {

// One end of the channel between a Node and its Agent. A message arrives whole or not at all; it may be
// lost, repeated or overtaken.
class Link : public Pinned {
 public:
  virtual void send(std::string message) = 0;
  // Replaces the receiver.
  virtual void listen(std::function<void(std::string)> receive) = 0;
};

}  // namespace troupe
