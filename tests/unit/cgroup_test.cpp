#include <catch2/catch.hpp>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/machine/cgroup_tree.hpp"
#include "runtime/sandbox/cgroups.hpp"
#include "tests/support/builders.hpp"

namespace troupe {

namespace {

// Plain files in the shape of version 2, which few test machines have with its controllers.
class FakeTree {
 public:
  FakeTree(const std::string& own, const std::string& members) {
    put("proc/self/cgroup", "0::/" + own + "\n");
    put("proc/self/mountinfo",
        "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n");
    for (const std::string& group : Strings{"", own})
      put(top() / group / "cgroup.controllers", "cpuset cpu io memory pids\n");
    put(top() / own / "cgroup.procs", members);
  }

  [[nodiscard]] Path top() const { return folder_.path() / "sys/fs/cgroup"; }
  [[nodiscard]] CgroupTree find() const { return find_cgroups(folder_.path()); }
  [[nodiscard]] std::string get(const Path& path) const { return read_file(top() / path).value_or("absent"); }

  void put(const Path& path, const std::string& content) const {
    must(make_folder((folder_.path() / path).parent_path()));
    must(write_file(folder_.path() / path, content));
  }

 private:
  TemporaryFolder folder_;
};

TEST_CASE(
    "on version 2 a daemon that is alone in its group steps aside, and its runs get their limits there") {
  const FakeTree fake("user.slice/run.scope", text("{}\n", getpid()));
  const CgroupTree tree = fake.find();
  CHECK(tree.unenforced(false).empty());
  CHECK(fake.get("user.slice/run.scope/troupe-daemon/cgroup.procs") == std::to_string(getpid()));
  CHECK(fake.get("user.slice/run.scope/cgroup.subtree_control") == "+cpu +memory");

  const Confinement plan = plan_confinement(tree, "run", {.cpus = one_cpu * 8, .memory = one_gibibyte}, {});
  const Path group = fake.top() / "user.slice/run.scope/troupe/run";
  CHECK_THAT(make_groups(plan).error().message, Catch::Contains("cannot set"));
  for (const char* file :
       {"../cgroup.subtree_control", "cpu.weight", "memory.max", "memory.oom.group", "cgroup.procs"})
    fake.put(group / file, "");
  REQUIRE(make_groups(plan));
  REQUIRE(join_groups(plan));
  CHECK(Strings{fake.get(group / "../cgroup.subtree_control"), fake.get(group / "cpu.weight"),
                fake.get(group / "memory.max"), fake.get(group / "memory.oom.group"),
                fake.get(group / "cgroup.procs")} == Strings{"+cpu +memory", "160", "1073741824", "1", "0"});

  fake.put(group / "memory.events", "low 0\nhigh 0\nmax 7\noom 1\noom_kill 2\noom_group_kill 1\n");
  CHECK(read_memory(plan)->kills == 2);
  CHECK(read_memory(plan)->peak == one_gibibyte);
  fake.put(group / "memory.peak", "1000\n");
  CHECK(read_memory(plan)->peak == Bytes{1000});
}

TEST_CASE("on version 2 the runs of a service, or of a shared group, go to the top") {
  for (const auto& [own, members] : StringMap{{"system.slice/troupe-agent.service", text("{}\n", getpid())},
                                              {"session.scope", text("1\n{}\n", getpid())}}) {
    const FakeTree fake(own, members);
    CHECK(fake.find().unified == fake.top());
    CHECK(fake.get(own + "/cgroup.subtree_control") == "absent");
  }
}

TEST_CASE("a limit that no group can enforce is neither promised nor reported") {
  const TemporaryFolder nothing;
  const CgroupTree tree = find_cgroups(nothing.path());
  CHECK(tree.unenforced(true) == Strings{"cpu", "memory", "gpus"});
  CHECK(plan_confinement(tree, "run", {.cpus = one_cpu, .memory = one_gibibyte}, {5}) == Confinement{});
}

}  // namespace

}  // namespace troupe
