#pragma once

#include <cstdint>

#include "runtime/base/names.hpp"

namespace troupe {

// What the fault harnesses check. docs/guarantees.md says what each means.
enum class Invariant : std::uint8_t {
  TaskKept,
  OneCopy,
  OneOwner,
  Quota,
  WholeGang,
  FinalStatus,
  RunOnce,
  Budget,
  WholeLog,
  NoLeftovers,
  Progress,
  TrueCause,
  SoundStore,
  NoCrash,
  Order
};
constexpr auto names(Invariant /*tag*/) {
  return name_list("TaskKept", "OneCopy", "OneOwner", "Quota", "WholeGang", "FinalStatus", "RunOnce",
                   "Budget", "WholeLog", "NoLeftovers", "Progress", "TrueCause", "SoundStore", "NoCrash",
                   "Order");
}

}  // namespace troupe
