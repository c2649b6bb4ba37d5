#pragma once

#include <string>

#include "runtime/memory/world.hpp"

namespace troupe::chaos {

struct TaskDraw {
  std::string keys;         // Of a task file, in flow style, with variables for Programs.
  bool sturdy = false;      // It must succeed, whatever happens.
  bool too_large = false;   // It can never be placed.
  std::size_t members = 0;  // If it is an array.
};

// For a cluster with so many nodes in its two pools.
TaskDraw draw_task(World& world, std::size_t nodes, std::size_t spare_nodes);

}  // namespace troupe::chaos
