#include "runtime/base/unicode.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/show_surroundings.hpp"

namespace troupe {
namespace {

std::string pairs(const StringMap& map) {
  Strings words;
  for (const auto& [key, value] : map) words.push_back(text("{}={}", key, value));
  return shell_words(words);
}

std::string listed(const std::vector<NodeName>& nodes) {
  Strings words;
  for (const NodeName& node : nodes) words.push_back(node.value);
  return abridged(words, 8);
}

std::string describe_sharing(const TaskView& task) {
  Strings parts;
  if (task.visibility == Visibility::Project && task.project) parts.push_back("project " + *task.project);
  for (const UserName& user : task.shared_with) parts.push_back(user.value);
  return join(parts, ", ");
}

std::string describe_relatives(const std::vector<RelativeView>& relatives) {
  Strings parts;
  for (const RelativeView& each : relatives) {
    parts.push_back(text("task {} ({}, {})", each.task, each.relation, each.status));
  }
  return abridged(parts, 10);
}

std::string describe_progress(const ProgressView& progress) {
  Strings parts;
  if (progress.step) parts.push_back(text("step {}", *progress.step));
  if (progress.loss) parts.push_back(text("loss {:.5g}", *progress.loss));
  if (progress.checkpoint_at) parts.push_back("last checkpoint at " + local_time(*progress.checkpoint_at));
  return join(parts, ", ");
}

std::string describe_array(const TaskView& task) {
  if (!task.array) return "";
  const auto& [id, range, index] = *task.array;
  return index ? text("index {} of task {}", *index, id) : range;
}

std::string describe_dependencies(const std::vector<Dependency>& after) {
  Strings parts;
  for (const Dependency& each : after) {
    parts.push_back(text("task {} ({}{})", each.task, each.on, each.met ? ", met" : ""));
  }
  return abridged(parts, 10);
}

std::string describe_footprint(const ConfigurationView& settings) {
  Strings parts;
  if (settings.spread)
    parts.emplace_back(settings.exclusive ? "a whole one for each replica" : "one for each replica");
  if (!settings.nodes.empty()) parts.push_back("only " + listed(settings.nodes));
  return join(parts, "; ");
}

template <class T>
T of_role(const Named<T>& all, const std::string& role) {
  const auto found = std::ranges::find(all, role, &Named<T>::value_type::first);
  return found == all.end() ? T{} : found->second;
}

std::vector<std::pair<std::string, std::string>> describe_role(const TaskView& task,
                                                               const ConfigurationView& settings,
                                                               std::size_t index) {
  const auto& [name, role] = task.roles.at(index);
  const Command& command = settings.commands[index].second;
  std::vector<std::pair<std::string, std::string>> fields{
      {"Role", text("{}: {} × {}", name, role.replicas, describe(role.resources.resources()))},
      {"Own image", of_role(settings.role_images, name)},
      {"Own env", pairs(of_role(settings.role_env, name))},
      {"Init steps", join(of_role(settings.init, name), ", ")}};
  const Strings lines =
      command.argv.empty() ? split(trim(command.script), '\n') : Strings{shell_words(command.argv)};
  for (const auto& line : lines) fields.emplace_back(&line == lines.data() ? "Command" : "", line);
  fields.emplace_back("Args", shell_words(of_role(settings.args, name)));
  return fields;
}

std::string render_head(const TaskView& task, const Style& style) {
  std::string status = text("{}", task.status);
  if (task.substatus) status += ", " + *task.substatus;
  if (task.reason) status += text(" ({})", *task.reason);
  std::vector<std::pair<std::string, std::string>> fields{
      {"Task", text("{} ({})", task.id, task.name)},
      {"Status", status},
      {"Message", task.message},
      {"Progress", describe_progress(task.progress.value_or(ProgressView{}))},
      {"Array", describe_array(task)},
      {"After", describe_dependencies(task.after.value_or(std::vector<Dependency>{}))},
      {"Owner", task.owner.value},
      {"Project", task.project.value_or("")},
      {"Shared with", describe_sharing(task)},
      {"Type", text("{}", task.type)},
      {"Pool", text("{}, priority {}, class {}", task.pool, task.priority, task.task_class)}};
  const ConfigurationView settings = task.configuration.value_or(ConfigurationView{});
  if (task.actual_pool.value_or(task.pool) != task.pool) {
    fields.emplace_back("Placed in", text("pool {}, as idle work", or_unknown(task.actual_pool)));
  }
  if (task.spec) {
    fields.emplace_back("Spec",
                        *task.spec + (settings.specs.size() > 1 ? ", of " + join(settings.specs, ", ") : ""));
  }
  Strings fallbacks;
  for (const PoolName& pool : settings.fallback_pools) fallbacks.push_back(pool.value);
  for (std::size_t index = 0; index < settings.commands.size(); ++index) {
    std::ranges::copy(describe_role(task, settings, index), std::back_inserter(fields));
  }
  std::ranges::copy(describe_surroundings(settings), std::back_inserter(fields));
  fields.insert(
      fields.end(),
      {{"Workdir", settings.workdir},
       {"Output", settings.output.value_or("")},
       {"Env", pairs(settings.env)},
       {"Labels", pairs(task.labels)},
       {"Nodes", describe_footprint(settings)},
       {"Exclude", listed(settings.exclude)},
       {"Fallback", join(fallbacks, ", ")},
       {"Network", settings.network_group == "prefer" ? "" : settings.network_group},
       {"Time limit", task.time_limit ? to_text(*task.time_limit) : ""},
       {"Recovery", settings.restarts + settings.resubmits == 0
                        ? ""
                        : text("up to {} and {}", counted(settings.restarts, "restart"),
                               counted(settings.resubmits, "resubmit"))},
       {"Hang timeout", settings.hang_timeout ? to_text(*settings.hang_timeout) : ""},
       {"Budget left", task.budget_left ? text("{} and {}", counted(task.budget_left->restarts, "restart"),
                                               counted(task.budget_left->resubmits, "resubmit"))
                                        : ""},
       {"Related", describe_relatives(task.related.value_or(std::vector<RelativeView>{}))},
       {"Grace", to_text(settings.grace)}});
  return render_fields(fields, style);
}

std::string render(const std::vector<StageSpan>& timeline, const Style& style) {
  std::vector<Strings> rows;
  for (const auto& [stage, started_at, finished_at] : timeline) {
    const std::string took = started_at ? to_text(finished_at.value_or(wall_time()) - *started_at) : unknown;
    rows.push_back({text("{}", stage), started_at ? local_time(*started_at, true) : unknown,
                    started_at && !finished_at ? took + " so far" : took});
  }
  return render_table(
      {{.title = "STAGE", .elastic = true}, {.title = "STARTED", .dispensable = 1}, {.title = "TOOK"}},
      std::move(rows), style);
}

// Of a large gang, the first few and those that failed.
std::string render(const std::vector<ReplicaView>& replicas, const Style& style) {
  constexpr std::size_t most = 32;
  std::vector<Strings> rows;
  for (const ReplicaView& replica : replicas) {
    const bool notable = replica.status == ReplicaStatus::Failed || replica.status == ReplicaStatus::Lost;
    if (rows.size() >= (notable ? 2 * most : most)) continue;
    rows.push_back({text("{}", replica.index), replica.role, text("{}", replica.status),
                    replica.ready ? "yes" : "no", or_unknown(replica.node),
                    replica.gpus.empty() ? unknown : comma_separated(replica.gpus), or_unknown(replica.pid),
                    or_unknown(replica.exit_code), replica.message});
  }
  const std::size_t hidden = replicas.size() - rows.size();
  return render_table({{.title = "REPLICA"},
                       {.title = "ROLE", .dispensable = 4},
                       {.title = "STATUS", .status = true},
                       {.title = "READY", .dispensable = 5},
                       {.title = "NODE"},
                       {.title = "GPUS", .dispensable = 1, .elastic = true},
                       {.title = "PID", .dispensable = 2},
                       {.title = "EXIT"},
                       {.title = "MESSAGE", .dispensable = 3, .elastic = true}},
                      std::move(rows), style) +
         (hidden == 0 ? "" : text("… and {} more; --json has all\n", hidden));
}

// As with replicas.
std::string render(const std::vector<MemberView>& members, TaskId array, const Style& style) {
  constexpr std::size_t most = 32;
  std::vector<Strings> rows;
  for (const MemberView& member : members) {
    const bool notable = member.status == Status::Failed || member.status == Status::Error;
    if (rows.size() >= (notable ? 2 * most : most)) continue;
    rows.push_back({text("{}", member.index), text("{}", member.id), text("{}", member.status),
                    or_unknown(member.exit_code), member.reason.value_or("")});
  }
  const std::size_t hidden = members.size() - rows.size();
  return render_table({{.title = "INDEX"},
                       {.title = "TASK"},
                       {.title = "STATUS", .status = true},
                       {.title = "EXIT"},
                       {.title = "REASON", .elastic = true}},
                      std::move(rows), style) +
         (hidden == 0 ? "" : text("… and {} more; `troupe ls {} --limit 0` lists all\n", hidden, array));
}

std::string render(const std::vector<AttemptView>& attempts, const Style& style) {
  std::vector<Strings> rows;
  rows.reserve(attempts.size());
  for (const AttemptView& attempt : attempts) {
    rows.push_back({text("{}", attempt.number), text("{}", attempt.kind), listed(attempt.nodes),
                    attempt.cause.value_or(or_unknown(attempt.reason)),
                    attempt.replica && attempt.faulty_nodes.empty()
                        ? text("replica {} on {}", *attempt.replica, or_unknown(attempt.node))
                        : or_unknown(if_any(listed(attempt.faulty_nodes))),
                    or_unknown(attempt.time_lost), or_unknown(attempt.resumed_from_step)});
  }
  return render_table({{.title = "ATTEMPT"},
                       {.title = "KIND", .dispensable = 1},
                       {.title = "NODES", .elastic = true},
                       {.title = "CAUSE"},
                       {.title = "BLAMED", .elastic = true},
                       {.title = "LOST", .dispensable = 2},
                       {.title = "FROM STEP", .dispensable = 3}},
                      std::move(rows), style);
}

int show(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get(task_path(arguments.operands.front()));
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  const auto task = from_value<TaskView>(reply);
  const Style style = Style::of_stdout();
  Strings sections{render_head(task, style)};
  if (task.timeline) sections.push_back(render(*task.timeline, style));
  if (task.members) {
    sections.push_back(render(*task.members, task.id, style));
  } else if (task.replicas) {
    sections.insert(sections.end(), {render(*task.replicas, style), render_ports(*task.replicas, style),
                                     render_storage(*task.replicas, style)});
  }
  std::erase(sections, "");
  if (task.attempts && !task.attempts->empty()) {
    sections.push_back(render(*task.attempts, style));
  }
  print(join(sections, "\n"));
  return 0;
}

}  // namespace

CliCommand show_command() {
  return {.name = "show",
          .summary = "Show a task's status, configuration, timeline, replicas and attempts",
          .operands = Operands::OneTask,
          .example = "troupe show 7",
          .run = show};
}

}  // namespace troupe
