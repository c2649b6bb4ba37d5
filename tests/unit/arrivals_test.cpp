#include "runtime/scheduling/arrivals.hpp"

#include <algorithm>

#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

using Tasks = std::vector<TaskId>;

Claim claim_by(TaskId task) {
  Claim claim;
  claim.task = task;
  return claim;
}

Tasks tasks_of(const std::vector<Claim>& claims) {
  Tasks tasks(claims.size());
  std::ranges::transform(claims, tasks.begin(), &Claim::task);
  return tasks;
}

}  // namespace

TEST_CASE("new tasks enter a pool in the order of their submission, whichever speaks first") {
  check_property([] {
    Tasks submitted;
    for (int left = pick(1, 12); left > 0; --left) submitted.push_back({submitted.size() + 1});
    Arrivals arrivals;
    arrivals.expect(submitted);
    Tasks entered;
    for (Tasks silent = submitted; !silent.empty();) {
      const auto next = silent.begin() + pick(0, static_cast<int>(silent.size()) - 1);
      std::ranges::copy(tasks_of(arrivals.take(claim_by(*next))), std::back_inserter(entered));
      silent.erase(next);
    }
    RC_ASSERT(entered == submitted);
    RC_ASSERT(!arrivals.awaited());
  });
}

TEST_CASE("a silent newcomer holds up only later ones, and only until the pool gives up") {
  Arrivals arrivals;
  arrivals.expect({{5}, {6}});
  CHECK(arrivals.take(claim_by({6})).empty());
  CHECK(arrivals.take(claim_by({6})).empty());
  CHECK(arrivals.awaited() == TaskId{5});
  CHECK(tasks_of(arrivals.take(claim_by({2}))) == Tasks{TaskId{2}});
  CHECK(tasks_of(arrivals.give_up()) == Tasks{TaskId{6}});
  CHECK(tasks_of(arrivals.take(claim_by({5}))) == Tasks{TaskId{5}});
  CHECK(!arrivals.awaited());
}

}  // namespace troupe
