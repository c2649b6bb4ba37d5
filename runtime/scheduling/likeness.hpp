#pragma once

#include <string>

#include "runtime/scheduling/room.hpp"
#include "runtime/scheduling/shared_set.hpp"

namespace troupe {

// Nodes of one likeness would hold any replica equally well, so a pass over thousands looks at a few.
using Likeness = std::uint32_t;
inline constexpr Likeness like_no_other = 0;

// Numbers the likenesses that some node has.
class Likenesses {
 public:
  // `idle`: no task holds room there.
  Likeness take(const std::string& model, bool idle, const Room& room);
  void give_back(Likeness likeness);
  // Above every number in use.
  [[nodiscard]] std::size_t extent() const { return uses_.size() + 1; }

 private:
  struct Look {
    Resources free;
    bool idle = false;
    std::vector<Gpus> pieces;
    std::string model;
    friend auto operator<=>(const Look&, const Look&) = default;
  };
  struct Use {
    Look look;
    std::size_t nodes = 0;
  };

  SharedMap<Look, Likeness> numbers_;
  SharedArray<Use> uses_;  // From number 1.
  std::vector<Likeness> spare_;
};

}  // namespace troupe
