#include <algorithm>
#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/posix/processes.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/admin_client.hpp"

namespace troupe {

namespace {

int actors(const Arguments& arguments) {
  Client client(arguments.endpoint());
  Findings findings = AdminClient(client).probe({});
  const auto kind = arguments.get<std::string>("--kind");
  std::erase_if(findings.actors,
                [&](const ActorSummary& actor) { return kind && lower(*kind) != actor.kind(); });
  if (kind && findings.actors.empty()) {
    note(text("No live actor is of the kind {}; without --kind, all are listed.", in_quotes(*kind)));
  }
  std::ranges::stable_sort(findings.actors, natural_less, &ActorSummary::name);
  Value list = Value::list();
  std::vector<Strings> rows;
  for (const ActorSummary& actor : findings.actors) {
    list.items.push_back(Value::map({{"name", Value::of(actor.name)},
                                     {"kind", Value::of(actor.kind())},
                                     {"node", actor.node.empty() ? Value{} : Value::of(actor.node)},
                                     {"mailbox", to_value(actor.mailbox)},
                                     {"handled", to_value(actor.handled)},
                                     {"restarts", to_value(actor.restarts)}}));
    rows.push_back({actor.name, actor.kind(), actor.node.empty() ? "controller" : actor.node,
                    text("{}", actor.mailbox), text("{}", actor.handled), text("{}", actor.restarts)});
  }
  const std::vector<TableColumn> columns{{.title = "ACTOR", .elastic = true},
                                         {.title = "KIND", .dispensable = 2},
                                         {.title = "LIVES ON", .elastic = true},
                                         {.title = "MAILBOX"},
                                         {.title = "HANDLED"},
                                         {.title = "RESTARTS", .dispensable = 1}};
  arguments.json() ? print_json(list) : print(render_table(columns, std::move(rows), Style::of_stdout()));
  for (const auto& [node, problem] : findings.state) {
    note(text("troupe: warning: the actors on {} are left out: {}", node, problem));
  }
  return 0;
}

int inspect(const Arguments& arguments) {
  const std::string& actor = arguments.operands.front();
  Client client(arguments.endpoint());
  Facts state = AdminClient(client).probe({.kind = Question::Kind::Inspect, .actor = actor}).state;
  if (arguments.json()) {
    print_json(Value::map({{"name", Value::of(actor)},
                           {"kind", Value::of(ActorSummary{.name = actor}.kind())},
                           {"state", to_value(state)}}));
    return 0;
  }
  for (auto& [name, value] : state) name = printable(name);
  print(render_fields(state, Style::of_stdout()));
  return 0;
}

std::string render(const TraceLine& line, bool json, bool first) {
  if (json) {
    return (first ? "" : ",") +
           to_json(Value::map({{"time", to_value(line.time)},
                               {"message", Value::of(line.message)},
                               {"detail", Value::of(line.detail)}})) +
           "\n";
  }
  const std::string time = local_time(line.time, true);
  return std::string(trim(
             printable(text("{}  {:<14}  {}", time.substr(time.find(' ') + 1), line.message, line.detail)))) +
         "\n";
}

int trace(const Arguments& arguments) {
  Question question{.kind = Question::Kind::Trace, .actor = arguments.operands.front()};
  Client client(arguments.endpoint());
  AdminClient admin(client);
  question.after = admin.probe(question).next;
  // Taken between two fetches, so that the output ends whole.
  const sigset_t interrupts = block_signals({SIGINT, SIGTERM});
  note(text("Tracing {} until it ends; Ctrl-C stops.", question.actor));
  if (arguments.json()) print("[");
  Result<Findings> found;
  bool first = true;
  for (bool last = false; !last;) {
    const timespec pause{.tv_nsec = 50'000'000};
    last = sigtimedwait(&interrupts, nullptr, &pause) > 0;
    found = guarded([&] { return admin.probe(question); });
    if (!found) break;
    if (found->missed != 0) note(text("({} went by too fast to show)", counted(found->missed, "message")));
    for (const TraceLine& line : found->lines) {
      print(render(line, arguments.json(), std::exchange(first, false)));
    }
    question.after = found->next;
  }
  if (arguments.json()) print("]\n");
  if (!found && found.error().fault != Fault::NotFound) throw Failure(found.error());
  if (!found) note(text("{} has ended.", question.actor));
  return 0;
}

}  // namespace

std::vector<CliCommand> admin_actor_commands() {
  const Option actor{"ACTOR", nullptr, "Such as task/7, replica/7/0, node/n1, agent/n1 or pool/default"};
  return {{.name = "admin actors",
           .summary = "List the live actors of the controller and of every agent",
           .options = {{"--kind", "KIND", "Only those of this kind, such as task"}},
           .example = "troupe admin actors --kind node",
           .run = actors},
          {.name = "admin inspect",
           .summary = "Ask one actor for its state",
           .operands = Operands::One,
           .operand = actor,
           .example = "troupe admin inspect replica/7/0",
           .run = inspect},
          {.name = "admin trace",
           .summary = "Show one actor's messages as it handles them",
           .operands = Operands::One,
           .operand = actor,
           .example = "troupe admin trace pool/default",
           .run = trace}};
}

}  // namespace troupe
