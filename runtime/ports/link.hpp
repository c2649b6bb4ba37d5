#pragma once

#include <functional>
#include <string>

#include "runtime/ports/clock.hpp"

namespace troupe {

// One end of the channel between a Node and its Agent. A message arrives whole or not at all; it may be
// lost, repeated or overtaken. An empty one is the link's own: it tells the Node that the connection has
// broken, and the Agent that there is a new one.
class Link : public Pinned {
 public:
  virtual void send(std::string message) = 0;
  // Replaces the receiver.
  virtual void listen(std::function<void(std::string)> receive) = 0;
};

}  // namespace troupe
