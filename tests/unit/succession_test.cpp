#include "runtime/lifecycle/succession.hpp"

#include <set>
#include <span>

#include "runtime/base/format.hpp"
#include "runtime/lifecycle/admission.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

void give(Task& task, const TaskInput& input) {
  Changes changes;
  step(task, input, {}, changes);
}

// The array, with the id 10, and then its members.
std::vector<Task> array_of(const std::string& range, const std::vector<Prerequisite>& after = {}) {
  std::vector<Task> tasks;
  for (Applicant& each : applicants_of({.plan = plan_from(text("array: '{}'", range))}, after, {10}, {})) {
    Changes changes;
    tasks.push_back(admit(std::move(each), {10 + tasks.size()}, {}, changes));
  }
  return tasks;
}

void report(std::vector<Task>& tasks, std::size_t first, std::size_t last) {
  Tidings tidings;
  for (; first <= last; ++first) tidings.each.push_back(tiding_of(tasks[first].state.id, tasks[first].state));
  give(tasks[0], tidings);
}

void run_to(Task& member, Status status) {
  member.state.started_at = Time{1s};
  member.state.status = status;
}

// With 0 it succeeds, if it may run.
void act_on(Task& member, int deed) {
  if (deed < 4) give(member, Wish{.kind = Wish::Kind::Release});
  if (deed < 2 && wants_room(member)) run_to(member, deed == 0 ? Status::Succeeded : Status::Failed);
  if (deed == 4) give(member, Wish{.kind = Wish::Kind::Hold});
  if (deed == 5 && pick(0, 3) == 0) give(member, Wish{.kind = Wish::Kind::Stop});
}

Status worst_of(std::span<const Task> members) {
  const auto any = [&](Status status) {
    return std::ranges::any_of(members, [&](const Task& each) { return each.state.status == status; });
  };
  if (any(Status::Failed)) return Status::Failed;
  return any(Status::Stopped) ? Status::Stopped : Status::Succeeded;
}

}  // namespace

TEST_CASE("a range gives each of its indexes once, in order") {
  check_property([] {
    std::set<std::uint32_t> expected;
    Strings parts;
    for (int left = pick(1, 4); left > 0; --left) {
      const int first = pick(0, 40);
      const int last = first + pick(0, 20);
      const int step = pick(1, 4);
      for (int index = first; index <= last; index += step)
        expected.insert(static_cast<std::uint32_t>(index));
      parts.push_back(first == last ? text("{}", first)
                                    : text("{}-{}{}", first, last, step == 1 ? "" : text(":{}", step)));
    }
    const int limit = pick(0, 3);
    const ArrayRange range = must(parse_array(join(parts, ",") + (limit == 0 ? "" : text("%{}", limit))));
    RC_ASSERT(range.indexes == std::vector(expected.begin(), expected.end()));
    RC_ASSERT(std::cmp_equal(range.limit, limit));
  });
  for (const char* bad : {"", "%2", "1,", "-1", "1-", "2-1", "1-2-3", "1:2", "0-9:0", "0-9%", "0-9%1%1", "a",
                          "0-99999999999"}) {
    INFO(bad);
    CHECK_FALSE(parse_array(bad));
  }
}

TEST_CASE("a dependency is met, stays open or fails the task, by what the other has done") {
  using enum Status;
  // For: queued, running, succeeded, failed, stopped before it ran, deleted.
  const std::vector<Tiding> others{{.status = Queued},
                                   {.status = Running, .started = true},
                                   {.status = Succeeded, .started = true},
                                   {.status = Failed, .started = true},
                                   {.status = Stopped},
                                   {}};
  const auto fates = [&](Outcome on) {
    std::string found;
    for (Tiding other : others) {
      Changes changes;
      Task task = admit({.plan = plan_from(""), .after = {{.task = {1}, .on = on}}}, {2}, {}, changes);
      other.task = {1};
      give(task, Tidings{{other}});
      const bool failed = task.state.status == Failed && task.state.cause.reason == Reason::DependencyFailed;
      const char otherwise = failed ? '-' : '.';
      found += wants_room(task) ? '+' : otherwise;
    }
    return found;
  };
  CHECK(fates(Outcome::Success) == "..+---");
  CHECK(fates(Outcome::Failure) == "..-++-");
  CHECK(fates(Outcome::Any) == "..++++");
  CHECK(fates(Outcome::Start) == ".+++++");
}

TEST_CASE("however late an array hears of its members, it keeps to its limit and ends as they did") {
  check_property([] {
    const int count = pick(1, 6);
    const int limit = pick(1, 3);
    std::vector<Task> tasks = array_of(text("1-{}%{}", count, limit));
    const auto members = std::span(tasks).subspan(1);
    report(tasks, 1, members.size());
    for (int round = 0; round < 100 && !is_final(tasks[0].state.status); ++round) {
      const bool calm = round >= 60;
      const auto place = static_cast<std::size_t>(calm ? 1 + (round % count) : pick(1, count));
      Task& member = tasks[place];
      for (const auto& [id, wish] : wishes_for_members(tasks[0])) {
        if (calm || pick(0, 2) == 0) give(tasks[id.value - 10], wish);
      }
      RC_ASSERT(std::ranges::count_if(members, wants_room) <= limit);
      act_on(member, calm ? 0 : pick(0, 9));
      if (calm || pick(0, 1) == 0) report(tasks, place, place);
    }
    RC_ASSERT(tasks[0].state.status == worst_of(members));
  });
}

TEST_CASE("with `on: each`, a member waits for the other array's member of its index") {
  const std::vector<Task> tasks =
      array_of("3,7", {{.task = {1}, .on = Outcome::Each, .indexes = {1, 3, 5, 7}}});
  CHECK(tasks[0].state.after.empty());
  CHECK(tasks[1].state.after == std::vector<Dependency>{{.task = {3}}});
  CHECK(tasks[2].state.after == std::vector<Dependency>{{.task = {5}}});
}

}  // namespace troupe
