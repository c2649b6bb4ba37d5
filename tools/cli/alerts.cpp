#include "runtime/formats/json.hpp"
#include "runtime/views/alert_view.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

std::string scope_of(const AlertView& alert) {
  Strings parts{alert.all ? "all tasks" : "your tasks"};
  if (alert.on == Trigger::Node) parts = {"all nodes"};
  if (alert.task) parts = {text("task {}", *alert.task)};
  if (alert.project) parts.push_back("project " + *alert.project);
  if (alert.pool) parts.push_back("pool " + *alert.pool);
  return join(parts, " in ");
}

std::string webhook_of(const AlertView& alert) {
  return alert.webhook_host ? text("{} ({})", *alert.webhook_host, alert.format) : "";
}

int print_alert(const Arguments& arguments, const Value& reply) {
  const auto alert = from_value<AlertView>(reply);
  arguments.json() ? print_json(reply)
                   : print(render_fields({{"Alert", alert.name},
                                          {"Fires when", alert.condition},
                                          {"For", scope_of(alert)},
                                          {"Webhook", webhook_of(alert)},
                                          {"Firing now", text("{}", alert.firing)}},
                                         Style::of_stdout()));
  return 0;
}

int ls(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get("/alerts");
  std::vector<Strings> rows;
  for (const AlertView& alert : from_value<std::vector<AlertView>>(reply)) {
    rows.push_back(
        {alert.name, alert.condition, scope_of(alert), webhook_of(alert), text("{}", alert.firing)});
  }
  print_listing(arguments, reply,
                {{.title = "NAME"},
                 {.title = "FIRES WHEN", .elastic = true},
                 {.title = "FOR", .dispensable = 1},
                 {.title = "WEBHOOK", .dispensable = 2},
                 {.title = "FIRING"}},
                std::move(rows), "You have no alert. Add one with `troupe alert add NAME --on status`.");
  return 0;
}

Value settings_of(const Arguments& arguments, Client& client) {
  Value settings = arguments.document(
      {"on", "project", "pool", "all", "metric", "above", "below", "nan", "for", "webhook", "format"});
  if (arguments.has("--own")) settings.set("all", Value::boolean(false));
  for (const std::string& status : arguments.listed("--status")) {
    Value& list = settings.at("status");
    list.kind = Value::Kind::List;
    list.items.push_back(option_value("--status", status));
  }
  if (const auto task = arguments.get<std::string>("--task"))
    settings.set("task", client.get(task_path(*task)).at("id"));
  if (arguments.get<std::string>("--webhook") == "-")
    settings.set("webhook", option_value("--webhook", std::string(trim(read_input("-", 4096)))));
  return settings;
}

int add(const Arguments& arguments) {
  if (!arguments.has("--on"))
    throw Failure(Fault::Invalid, "--on is needed: status, stall, preemption, wait, metric or node");
  Client client(arguments.endpoint());
  Value request = settings_of(arguments, client);
  request.set("name", option_value("NAME", arguments.operands.front()));
  return print_alert(arguments, client.post("/alerts", to_value(from_value<AlertRequest>(request))));
}

std::string path_of(const Arguments& arguments) { return "/alerts/" + path_part(arguments.operands.front()); }

int edit(const Arguments& arguments) {
  Client client(arguments.endpoint());
  const Value update = settings_of(arguments, client);
  if (update.items.empty()) throw Failure(Fault::Invalid, "there is nothing to change; see --help");
  return print_alert(arguments, client.post(path_of(arguments), to_value(from_value<AlertUpdate>(update))));
}

std::string render(const Value& reply) {
  const auto notice = from_value<Notice>(reply);
  const std::string trouble =
      notice.problem.empty() ? "" : text(" [webhook {}: {}]", notice.delivery, notice.problem);
  return wrap(text("{}  {:<7}  ", local_time(notice.time), notice.firing ? "Firing" : "Cleared"),
              text("{}: {}{}", notice.alert, notice.message, trouble), Style::of_stdout());
}

int events(const Arguments& arguments) {
  auto query = from_value<NoticeQuery>(arguments.document({"task", "limit", "cursor"}));
  if (!arguments.operands.empty()) query.alert = arguments.operands.front();
  Client client(arguments.endpoint());
  Value past = client.get("/alert-events" + query_string(to_value(query)));
  std::ranges::reverse(past.items);
  const bool follow = arguments.has("--follow");
  if (arguments.json() && !follow) {
    print_json(past);
    return 0;
  }
  bool first = true;
  NoticeStreamQuery rest{.alert = query.alert, .task = query.task, .after = NoticeId{}};
  const auto take = [&](const Value& notice) {
    print(arguments.json() ? (std::exchange(first, false) ? "[" : ",") + to_json(notice) + "\n"
                           : render(notice));
    rest.after = from_value<Notice>(notice).id;
    return true;
  };
  std::ranges::for_each(past.items, take);
  if (follow) client.stream_events("/alert-event-stream" + query_string(to_value(rest)), take);
  if (arguments.json()) print(first ? "[]\n" : "]\n");
  if (!follow && past.items.empty()) note("No alert has fired.");
  if (!follow && !client.next_cursor().empty())
    note(text("There are earlier ones: --cursor {} lists them.", client.next_cursor()));
  return 0;
}

std::vector<Option> setting_options(const Option& first) {
  return {first,
          {"--status", "S,T", "status: which (default: any end)"},
          {"--metric", "NAME", "metric: which, such as loss"},
          {"--above", "X", "metric: a threshold, such as 90 or 16Gi"},
          {"--below", "X", "metric: the same"},
          {"--nan", nullptr, "metric: NaN or infinite"},
          {"--for", "D", "wait, metric: how long it must last"},
          {"--task", "TASK", "Only this task"},
          {"--project", "PROJECT", "Only tasks in this project"},
          {"--pool", "POOL", "Only tasks or nodes in this pool"},
          {"--all", nullptr, "Every task that you may see"},
          {"--webhook", "URL", "Post to this; - reads it from stdin"},
          {"--format", "F", "Of the posts: plain (default) or slack"}};
}

}  // namespace

std::vector<CliCommand> alert_commands() {
  const Option name{"NAME", nullptr, "The name of an alert of yours"};
  return {{.name = "alert ls", .summary = "List your alerts", .example = "troupe alert ls", .run = ls},
          {.name = "alert show",
           .summary = "Show one",
           .operands = Operands::One,
           .operand = name,
           .example = "troupe alert show diverged",
           .run =
               [](const Arguments& arguments) {
                 return print_alert(arguments, Client(arguments.endpoint()).get(path_of(arguments)));
               }},
          {.name = "alert add",
           .summary = "Be told when something happens",
           .operands = Operands::One,
           .operand = name,
           .options = setting_options({"--on", "WHAT", "status, stall, preemption, wait, metric or node"}),
           .example = "troupe alert add diverged --on metric --metric loss --nan\ntroupe alert add slow --on "
                      "wait --for 2h --format slack --webhook - <url.txt",
           .run = add},
          {.name = "alert edit",
           .summary = "Change what is given, and keep the rest",
           .operands = Operands::One,
           .operand = name,
           .options = setting_options({"--own", nullptr, "Only your own tasks again"}),
           .example = "troupe alert edit slow --for 4h --webhook ''",
           .run = edit},
          {.name = "alert rm",
           .summary = "Delete alerts",
           .operands = Operands::Several,
           .operand = name,
           .example = "troupe alert rm slow",
           .run =
               [](const Arguments& arguments) {
                 return remove_each(arguments, "/alerts/", "Alert", "is deleted");
               }},
          {.name = "alert events",
           .summary = "List when your alerts fired and cleared",
           .operands = Operands::Optional,
           .operand = name,
           .options = {{"-f,--follow", nullptr, "Go on as more come"},
                       {"--task", "ID", "Only about this task"},
                       {"--limit", "N", "The last so many (default 50)"},
                       {"--cursor", "C", "Those before an earlier page"}},
           .example = "troupe alert events -f",
           .run = events}};
}

}  // namespace troupe
