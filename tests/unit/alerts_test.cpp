#include "runtime/alerts/watching.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {

TEST_CASE("an alert on a metric fires once a breach has lasted, and clears once") {
  check_property([] {
    const Duration lasting = 10s * pick(1, 4);
    const std::vector<Watcher> watchers{{.rule = {.id = {1},
                                                  .trigger = Trigger::Metric,
                                                  .metric = Metric::Loss,
                                                  .threshold = 5,
                                                  .duration = lasting}}};
    Task task{.state = {.status = Status::Running, .attempt = {1}}, .plan = plan_from(""), .attempts = {{}}};
    AlertWatches watches;
    Time now = Time{} + 1h;
    std::optional<Time> breached;
    bool firing = false;
    for (int count = pick(1, 40); count > 0; --count) {
      now += 10s;
      // 0 stands for a sample with no loss.
      const int loss = pick(0, 12);
      const Usage usage{.span = 10s, .figures = {steady(loss == 0 ? Metric::Cpu : Metric::Loss, loss, 10s)}};
      const Look look = look_at({.task = task,
                                 .usage = {{.run = {.key = {.attempt = {1}}, .usage = usage}, .until = now}},
                                 .now = now},
                                watchers, watches);
      watches = look.watches;
      if (loss != 0) breached = loss > 5 ? std::optional(breached.value_or(now - 10s)) : std::nullopt;
      const bool expected = loss == 0 ? firing : breached && now - *breached >= lasting;
      RC_ASSERT(look.notices.size() == (std::exchange(firing, expected) == expected ? 0U : 1U));
      for (const auto& [rule, notice] : look.notices) RC_ASSERT(notice.firing == expected);
    }
    task.state.status = Status::Failed;
    const Look last = look_at({.task = task, .now = now}, watchers, watches);
    RC_ASSERT(last.notices.size() == (firing ? 1U : 0U));
    RC_ASSERT(last.watches.empty());
  });
}

TEST_CASE("a preemption that is over by the next look is told, unless it is older than the alert") {
  const Task task{.state = {.status = Status::Running, .created_at = Time{} + 1h},
                  .plan = plan_from(""),
                  .attempts = {{.cause = {.reason = Reason::Preempted}}, {.started_at = Time{}}}};
  const auto look = [&](Duration made, const AlertWatches& before) {
    return look_at({.task = task},
                   {{.rule = {.id = {1}, .created_at = Time{} + made, .trigger = Trigger::Preemption}}},
                   before);
  };
  const Look first = look(0h, {});
  REQUIRE(first.notices.size() == 2);
  CHECK((first.notices[0].second.firing && !first.notices[1].second.firing));
  CHECK(look(0h, first.watches).notices.empty());
  CHECK(look(2h, {}).notices.empty());
}

}  // namespace troupe
