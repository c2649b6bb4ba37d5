#include "runtime/lifecycle/transitions.hpp"

#include <array>
#include <initializer_list>

namespace troupe {
namespace {

struct Row {
  constexpr Row(Status source, std::initializer_list<Status> targets) : from(source) {
    for (const Status target : targets) to |= 1U << static_cast<unsigned>(target);
  }
  Status from;
  unsigned to = 0;
};

using enum Status;

// A final status has no row: it never changes.
constexpr std::array<Row, 5> legal{{
    {Pending, {Queued, PartiallyPending, Running, Failed, Error, Stopping}},
    {Queued, {Pending, Failed, Stopping}},
    {PartiallyPending, {Pending, Queued, Running, Failed, Error, Stopping}},
    {Running, {Pending, Queued, Succeeded, Failed, Error, Stopping}},
    {Stopping, {Stopped}},
}};

}  // namespace

bool may_become(Status from, Status to) {
  for (const Row& row : legal) {
    if (row.from == from) return (row.to & (1U << static_cast<unsigned>(to))) != 0;
  }
  return false;
}

}  // namespace troupe
