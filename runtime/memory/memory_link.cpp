#include "runtime/memory/memory_link.hpp"

namespace troupe {

void MemoryLink::End::send(std::string message) {
  World& world = link_->world_;
  const auto deliver = [to = other_, message = std::move(message)] {
    if (to->receive_) to->receive_(message);
  };
  if (!world.chance(link_->lost_)) world.clock.schedule(world.latency(), deliver);
  if (world.chance(link_->repeated_)) world.clock.schedule(world.latency() * 2000, deliver);
}

}  // namespace troupe
