#include "runtime/supervision/suspicion.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_marks = 4096;
constexpr std::size_t most_marks_of_node = 32;

// The ends that a bad node can bring about. A lost node is out of service already.
constexpr std::array telling_reasons{Reason::ExitCode, Reason::StartFailed, Reason::StartTimeout,
                                     Reason::ReplicaLost, Reason::Hang};

// FNV-1a, because the digest is stored and must not change with the library.
ProgramId digest(const std::set<std::string>& texts) {
  std::uint64_t hash = 14695981039346656037U;
  for (const std::string& each : texts) {
    for (const char byte : each + '\0') hash = (hash ^ static_cast<unsigned char>(byte)) * 1099511628211U;
  }
  return {hash};
}

std::string line_of(const Command& command) {
  return command.argv.empty() ? command.script : join(command.argv, " ");
}

// The file that a command runs, where that is plain to see; else all of it.
std::string script_of(const Command& command) {
  std::string line = line_of(command);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == ';'; }, ' ');
  for (const std::string& word : split(line, ' ')) {
    if (word.ends_with(".py") || word.ends_with(".sh") || word.starts_with("./")) {
      return word.substr(word.rfind('/') + 1);
    }
  }
  return line;
}

ProgramId digest_of(const TaskPlan& plan, std::string (*part)(const Command&)) {
  std::set<std::string> texts;
  for (const Role& role : plan.roles) texts.insert(part(role.command));
  return digest(texts);
}

// What the attempt itself shows. A cause that lies with the machine, as an ECC error does, is NodeFault.
Grounds grounds_of(const TaskPlan& plan, const std::vector<Replica>& replicas, const Verdict& verdict) {
  if (!verdict.faulty.empty()) return Grounds::NodeFault;
  const Cause& cause = verdict.cause;
  // Rank 0 has work that the others lack, and goes where packing chooses first.
  if (!cause.replica || replicas.empty() || replicas.front().slot.node == cause.node) return Grounds::None;
  const Role* role = &plan.role_of(*cause.replica);
  const bool peers = std::ranges::any_of(replicas, [&](const Replica& peer) {
    return peer.status() == ReplicaStatus::Succeeded && peer.slot.node != cause.node &&
           &plan.role_of(peer.index) == role;
  });
  return peers ? Grounds::PeersSucceeded : Grounds::None;
}

void hear_success(std::vector<Mark>& marks, const Testimony& success) {
  const std::set<NodeName> nodes(success.succeeded_on.begin(), success.succeeded_on.end());
  const auto same = [&](const Mark& mark) { return mark.commands == success.mark.commands; };
  // Other work may miss the one bad GPU, so its success lifts only the marks with weak grounds.
  std::erase_if(marks, [&](const Mark& mark) {
    return nodes.contains(mark.node) && (same(mark) || mark.grounds < Grounds::SucceededWithout);
  });
  for (Mark& mark : marks) {
    mark.grounds = std::max(mark.grounds, same(mark) ? Grounds::SucceededWithout : Grounds::OthersSucceed);
  }
}

// Drops the oldest of the weakest, so that a flood of broken tasks pushes out no real evidence.
template <class Among>
void keep_within(std::vector<Mark>& marks, std::size_t most, const Among& among) {
  if (std::cmp_less_equal(std::ranges::count_if(marks, among), most)) return;
  marks.erase(std::ranges::min_element(
      marks, {}, [&](const Mark& mark) { return std::pair(!among(mark), mark.grounds); }));
}

void hear_failure(std::vector<Mark>& marks, Mark mark) {
  const auto earlier = std::ranges::find_if(
      marks, [&](const Mark& each) { return each.node == mark.node && each.commands == mark.commands; });
  if (earlier != marks.end()) {
    if (earlier->task == mark.task && earlier->attempt == mark.attempt) return;
    mark.grounds = std::max(mark.grounds, earlier->grounds);
    marks.erase(earlier);
  }
  marks.push_back(mark);
  keep_within(marks, most_marks_of_node, [&](const Mark& each) { return each.node == mark.node; });
  keep_within(marks, most_marks, [](const Mark& /*any*/) { return true; });
}

// One mark for each script, of those that count. `marks` are one node's.
std::vector<const Mark*> counting(std::vector<const Mark*> marks) {
  std::ranges::stable_sort(marks, std::greater{}, &Mark::grounds);
  std::vector<const Mark*> kept;
  std::set<ProgramId> scripts;
  std::set<UserName> owners{UserName{}};  // That of a task that was deleted at once may be any of them.
  for (const Mark* mark : marks) {
    // All of one person's scripts may be broken at once, so on these grounds each person counts once.
    const bool weak = mark->grounds == Grounds::OthersSucceed;
    if ((weak && owners.contains(mark->owner)) || !scripts.insert(mark->script).second) continue;
    owners.insert(mark->owner);
    kept.push_back(mark);
  }
  if (kept.size() == 1 && kept.front()->grounds == Grounds::OthersSucceed) kept.clear();
  return kept;
}

std::string evidence_of(std::vector<const Mark*> marks) {
  std::ranges::sort(marks, {}, &Mark::task);
  Strings tasks;
  tasks.reserve(marks.size());
  for (const Mark* mark : marks) tasks.push_back(text("task {} ({})", mark->task, mark->reason));
  return text("{} failed on it while work succeeded elsewhere: {}",
              counted(marks.size(), "different program"), abridged(tasks, 8));
}

}  // namespace

std::optional<Testimony> testimony_of(TaskId task, const TaskPlan& plan, const std::vector<Replica>& replicas,
                                      const Verdict& verdict) {
  const Cause& cause = verdict.cause;
  const bool succeeded = verdict.status == Status::Succeeded;
  const bool telling = cause.node && !from_name<Obstacle>(cause.rule) &&
                       std::ranges::count(telling_reasons, cause.reason) != 0;
  if (plan.is_probe() || !(succeeded || telling)) return std::nullopt;
  Testimony testimony{.mark = {.node = cause.node.value_or(NodeName{}),
                               .commands = digest_of(plan, line_of),
                               .script = digest_of(plan, script_of),
                               .task = task,
                               .attempt = verdict.attempt,
                               .reason = cause.reason,
                               .grounds = grounds_of(plan, replicas, verdict)}};
  if (!succeeded) return testimony;
  testimony.succeeded_on.reserve(replicas.size());
  for (const Replica& replica : replicas) testimony.succeeded_on.push_back(replica.slot.node);
  return testimony;
}

void hear(Suspicions& suspicions, const Testimony& testimony, Time now) {
  std::erase_if(suspicions.marks, [&](const Mark& mark) { return now - mark.time > mark_lifetime; });
  if (!testimony.succeeded_on.empty()) {
    hear_success(suspicions.marks, testimony);
    return;
  }
  Mark mark = testimony.mark;
  mark.time = now;
  hear_failure(suspicions.marks, std::move(mark));
}

std::map<NodeName, std::string> convicted(const Suspicions& suspicions, const HealthSettings& settings,
                                          Time now) {
  if (settings.failed_tasks == 0) return {};
  std::map<ProgramId, std::size_t> nodes_failed_on;
  for (const Mark& mark : suspicions.marks) ++nodes_failed_on[mark.commands];
  std::map<NodeName, std::vector<const Mark*>> by_node;
  for (const Mark& mark : suspicions.marks) {
    // What fails on several nodes is broken, until it has succeeded.
    const Grounds needed =
        nodes_failed_on[mark.commands] > 1 ? Grounds::SucceededWithout : Grounds::OthersSucceed;
    if (mark.grounds >= needed && now - mark.time <= mark_lifetime) by_node[mark.node].push_back(&mark);
  }
  std::map<NodeName, std::string> evidence;
  for (const auto& [node, all] : by_node) {
    const std::vector<const Mark*> marks = counting(all);
    // A fault of the machine counts twice, but not alone: any program can print the words of one.
    const auto faults = marks.size() < 2 ? 0 : std::ranges::count(marks, Grounds::NodeFault, &Mark::grounds);
    if (std::ssize(marks) + faults >= settings.failed_tasks) evidence[node] = evidence_of(marks);
  }
  return evidence;
}

std::size_t quarantine_cap(std::size_t nodes, const HealthSettings& settings) {
  if (settings.max_percent >= 100) return nodes;
  if (settings.max_percent == 0 || nodes < 2) return 0;
  return std::max<std::size_t>(nodes * settings.max_percent / 100, 1);
}

bool may_quarantine(const std::vector<Node>& nodes, const PoolName& pool, const HealthSettings& settings) {
  const auto members = std::ranges::count(nodes, pool, &Node::pool);
  const auto taken = std::ranges::count_if(
      nodes, [&](const Node& node) { return node.pool == pool && !node.quarantine.empty(); });
  return std::cmp_less(taken, quarantine_cap(static_cast<std::size_t>(members), settings));
}

}  // namespace troupe
