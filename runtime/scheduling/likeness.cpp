#include "runtime/scheduling/likeness.hpp"

namespace troupe {

Likeness Likenesses::take(const std::string& model, bool idle, const Room& room) {
  Look look{.free = room.free(), .idle = idle, .pieces = room.pieces(), .model = model};
  if (const auto* known = numbers_.find(look)) {
    ++uses_.change(known->second - 1).nodes;
    return known->second;
  }
  if (spare_.empty()) {
    uses_.grow();
    spare_.push_back(static_cast<Likeness>(uses_.size()));
  }
  const Likeness likeness = spare_.back();
  spare_.pop_back();
  uses_.change(likeness - 1) = {.look = look, .nodes = 1};
  numbers_.insert({std::move(look), likeness});
  return likeness;
}

void Likenesses::give_back(Likeness likeness) {
  if (likeness == like_no_other) return;
  Use& use = uses_.change(likeness - 1);
  if (--use.nodes > 0) return;
  numbers_.take(use.look);
  spare_.push_back(likeness);
}

}  // namespace troupe
