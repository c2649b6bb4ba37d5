#include "tools/service/stacks.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "tools/service/errands.hpp"

namespace troupe {
namespace {

// The first few Python processes under the replica's program, none of which is paused for it.
constexpr const char* dump_script = R"sh(
command -v py-spy >/dev/null || exit 127
left=4
dump() {
  [ "$left" -gt 0 ] || return
  case $(readlink "/proc/$1/exe") in
    *python*) left=$((left - 1)); py-spy dump --nonblocking --pid "$1" 2>&1 | head -n 60 ;;
  esac
  for child in $(cat /proc/"$1"/task/*/children); do dump "$child"; done
}
dump "$1"
)sh";

std::vector<const Replica*> worth_dumping(const Task& task) {
  std::vector<const Replica*> live;
  for (const Replica& replica : task.replicas) {
    if (replica.status() == ReplicaStatus::Running) live.push_back(&replica);
  }
  std::ranges::stable_partition(live,
                                [&](const Replica* each) { return each->index == task.state.cause.replica; });
  live.resize(std::min<std::size_t>(live.size(), 2));
  return live;
}

Strings lines_of(const std::string& output) {
  Strings lines;
  for (const auto& line : split(output, '\n')) {
    if (!trim(line).empty()) lines.push_back(printable(line));
  }
  return lines;
}

}  // namespace

void answer_with_stacks(Service& service, const Task& task, WhyView view, const Reply<Answer>& done) {
  const auto replicas = worth_dumping(task);
  const auto shared = std::make_shared<WhyView>(std::move(view));
  // Each errand fills in a place of its own.
  shared->stacks.resize(replicas.size());
  const auto lacking = std::make_shared<std::atomic<bool>>(false);
  const Lifetime all = on_drop([shared, lacking, done] {
    std::erase_if(shared->stacks, [](const StackView& stack) { return stack.lines.empty(); });
    if (*lacking)
      shared->remedies.push_back({"With py-spy on the task's PATH, Python stacks are shown here."});
    done(Answer{.json = to_value(*shared)});
  });
  for (std::size_t place = 0; place < replicas.size(); ++place) {
    const Replica& replica = *replicas[place];
    // A container numbers its processes itself.
    const Pid program =
        task.plan->surroundings.image.empty() ? replica.process.started.value_or(Started{}).pid : Pid{1};
    const auto fill = [all, shared, lacking, place,
                       index = replica.index](const Result<ErrandResult>& result) {
      if (!result) return;
      if (result->status == 127) *lacking = true;
      shared->stacks[place] = {.replica = index, .lines = lines_of(result->output)};
    };
    run_in_replica(service, task, replica.index,
                   {.argv = {"/bin/sh", "-c", dump_script, "sh", text("{}", program)}, .timeout = 5s},
                   Reply<ErrandResult>(fill));
  }
}

}  // namespace troupe
