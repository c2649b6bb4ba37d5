#include "tools/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fcntl.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "tools/cli/chaos_cluster.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/usage.hpp"
#include "tools/daemon/late_libraries.hpp"

namespace troupe {
namespace {

// A first word that several commands share.
struct Group {
  std::string_view name;
  const char* summary;
  const char* example;
};

constexpr std::array<Group, 12> groups{
    {{"admin", "Look into the actors, and manage nodes, tokens and backups", "troupe admin inspect task/7"},
     {"chaos", "Inject faults, and check that the guarantees hold", "troupe chaos sim --seed 1 --runs 100"},
     {"volume", "Manage the shared folders that tasks mount", "troupe volume add ckpt --path /mnt/ckpt"},
     {"dataset", "Name and version the data on volumes", "troupe dataset add c4 --volume data --subpath c4"},
     {"model", "Name and version the models on volumes", "troupe model add base --path /mnt/ckpt/base"},
     {"secret", "Keep tokens and passwords for your tasks", "troupe secret add WANDB_API_KEY"},
     {"alert", "Be told of failures, stalls, waits and bad nodes",
      "troupe alert add failed --on status --status Failed"},
     {"project", "Manage projects and their members", "troupe project add nlp --members ana,bo --admins cy"},
     {"label-rule", "Manage which labels tasks may and must have",
      "troupe label-rule add stage --values pretrain,sft"},
     {"token", "Make and revoke your own tokens", "troupe token add --expires 30d"},
     {"policy", "Manage which nodes tasks may use", "troupe policy add flaky --nodes n3"},
     {"sim", "Try the scheduler on a recorded workload",
      "troupe sim replay --nodes nodes.csv --tasks tasks.csv --out runs.csv"}}};

// What Troupe runs as a replica or to install itself is not for people, so it is never listed or suggested.
std::vector<CliCommand> commands_for(const std::string& first_word) {
  for (const CliCommand& hidden : {probe_command(), chaos_replica_command(), manual_command()}) {
    if (hidden.name == first_word) return {hidden};
  }
  return all_commands();
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  const std::string name = split(option.names, ',').back();
  const std::string help = option.help != nullptr ? option.help : "";
  const auto keep = [&arguments, name](const std::string& value) {
    arguments.options[name].push_back(value);
  };
  CLI::Option* added =
      option.value == nullptr
          ? app.add_flag_callback(
                option.names, [keep] { keep("true"); }, help)
          : app.add_option(option.names, help)->type_name(option.value)->take_all()->each(keep);
  if (option.help == nullptr) added->group("");
}

void add_common_options(CLI::App& app, Arguments& arguments) {
  for (const Option& option : common_options()) add_option(app, option, arguments);
}

void add_operands(CLI::App& app, const CliCommand& command, Arguments& arguments) {
  const auto keep = [&arguments](const Strings& values) {
    std::ranges::copy(values, std::back_inserter(arguments.operands));
  };
  for (const Operand& operand : operands_of(command)) {
    CLI::Option* added = app.add_option_function<Strings>(operand.name, keep, operand.help);
    added->type_name("")->required(operand.required);
    if (!operand.several) added->expected(1)->allow_extra_args(false);
  }
}

CLI::App* add_command(CLI::App& app, const CliCommand& command, Arguments& arguments) {
  const Strings words = split(command.name, ' ');
  CLI::App* parent = &app;
  if (const auto* group = std::ranges::find(groups, words.front(), &Group::name); group != groups.end()) {
    if (app.get_subcommands([&](const CLI::App* sub) { return sub->get_name() == group->name; }).empty()) {
      add_common_options(
          *app.add_subcommand(words.front(), group->summary)->footer(text("Example:\n  {}", group->example)),
          arguments);
    }
    parent = app.get_subcommand(words.front());
  }
  CLI::App& sub = *parent->add_subcommand(words.back(), command.summary);
  sub.footer(text("Example:\n  {}", join(split(command.example, '\n'), "\n  ")));
  add_operands(sub, command, arguments);
  for (const Option& option : command.options) add_option(sub, option, arguments);
  add_common_options(sub, arguments);
  return &sub;
}

[[noreturn]] void refuse_extra(const std::string& word, const CliCommand* command,
                               const std::vector<CliCommand>& commands, const std::string& group) {
  Strings known;
  if (command == nullptr) {
    for (const CliCommand& each : commands) {
      const std::string_view name = each.name;
      if (name.starts_with(group)) known.emplace_back(name.substr(group.size()));
    }
    throw Failure(
        Fault::Invalid,
        text("there is no command {1}; the nearest is `{0}{2}`, and `troupe {0}--help` lists them all", group,
             in_quotes(word), nearest(word, known)));
  }
  known = {"--json", "--server", "--context", "--help"};
  for (const Option& option : command->options) known.push_back(split(option.names, ',').back());
  const std::string hint = takes_command(*command) ? "; a command goes after --" : "";
  if (!word.starts_with('-')) {
    throw Failure(Fault::Invalid, text("`{}` does not expect {}{}", command->name, in_quotes(word), hint));
  }
  const std::string option = split(word, '=').front();
  throw Failure(Fault::Invalid, text("`{}` has no option {}; the nearest is {}{}", command->name,
                                     in_quotes(option), nearest(option, known), hint));
}

void load_libraries_for(std::string_view command, const Strings& words) {
  const bool busy = command == "controller" || command == "sim agents";
  constexpr auto others = name_list("up", "down", "agent", "sim samples", "chaos sim", "chaos goodput");
  if (busy || std::ranges::count(others, command) != 0) load_late_libraries(words, busy);
}

int run(const Strings& given) {
  Strings words = given;
  Arguments arguments;
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
    arguments.command.emplace(std::next(dashes), words.end());
    words.erase(dashes, words.end());
  }
  if (words.empty()) words = {"--help"};
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }

  CLI::App app("Troupe runs training tasks on GPU machines: all replicas together, or none.", "troupe");
  app.allow_extras()->require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.set_version_flag("--version", text("troupe {}", version()));
  app.footer(
      "Example:\n  troupe run --replicas 2 -- python3 train.py\n\n`troupe COMMAND --help` explains one "
      "command.");
  add_common_options(app, arguments);
  const std::vector<CliCommand> commands = commands_for(words.front());
  std::vector<std::pair<const CLI::App*, const CliCommand*>> offered;
  // Every start pays for each command that is set up, so the others are left out where one is named.
  const bool named =
      std::ranges::any_of(commands, [&](const CliCommand& command) { return command.name == words.front(); });
  for (const CliCommand& command : commands) {
    if (!named || command.name == words.front()) {
      offered.emplace_back(add_command(app, command, arguments), &command);
    }
  }
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& error) {
    throw Failure(Fault::Invalid, text("{}; see --help", error.what()));
  }

  const auto chosen = std::ranges::find_if(offered, [](const auto& entry) { return entry.first->parsed(); });
  const CliCommand* command = chosen == offered.end() ? nullptr : chosen->second;
  const auto parsed = app.get_subcommands();
  const std::string group = named || parsed.empty() ? "" : parsed.front()->get_name() + " ";
  if (const Strings extra = app.remaining(true); !extra.empty()) {
    refuse_extra(extra.front(), command, commands, group);
  }
  if (command == nullptr) {
    throw Failure(Fault::Invalid, text("a command is needed; `troupe {}--help` lists them", group));
  }

  if (arguments.command && !takes_command(*command)) {
    refuse_extra("--", command, commands, group);
  }
  load_libraries_for(command->name, given);
  return command->run(arguments);
}

// A file opened later must not take the number of a standard stream that the caller closed.
void fill_standard_streams() {
  for (Fd spare; (spare = open_file("/dev/null", O_RDWR)) && spare.get() <= 2;) spare.release();
}

}  // namespace

std::vector<CliCommand> all_commands() {
  std::vector<CliCommand> all{
      run_command(),        submit_command(),       ls_command(),           show_command(),
      logs_command(),       events_command(),       why_command(),          wait_command(),
      stop_command(),       metrics_command(),      report_command(),       hold_command(),
      release_command(),    update_command(),       resubmit_command(),     clone_command(),
      rm_command(),         label_command(),        top_command(),          exec_command(),
      shell_command(),      port_forward_command(), bisect_command(),       up_command(),
      down_command(),       status_command(),       console_command(),      nodes_command(),
      login_command(),      logout_command(),       context_command(),      controller_command(),
      agent_command(),      apply_command(),        doctor_command(),       schema_command(),
      completion_command(), chaos_sim_command(),    chaos_goodput_command()};
  for (const auto group :
       {sharing_commands, pool_commands, policy_commands, project_commands, label_rule_commands,
        token_commands, volume_commands, dataset_commands, model_commands, secret_commands, alert_commands,
        sim_commands, admin_actor_commands, admin_node_commands, admin_reservation_commands,
        admin_token_commands, admin_store_commands}) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  all.insert(all.end(), {register_command(), audit_command(), fill_command(), samples_command(),
                         fleet_command(), chaos_cluster_command()});
  return all;
}

const char* group_summary(std::string_view word) {
  const auto* group = std::ranges::find(groups, word, &Group::name);
  return group != groups.end() ? group->summary : nullptr;
}

std::vector<Option> common_options() {
  return {{"--json", nullptr, "Print one JSON value and nothing else"},
          {"--context", "NAME", "Talk to this one of `troupe context`"},
          {"--server", "URL", "Talk to this controller, with the token in TROUPE_TOKEN"}};
}

int run_command_line(const std::vector<std::string>& words) {
  fill_standard_streams();
  const auto status = guarded([&] { return run(words); });
  return status ? *status : report(status.error());
}

}  // namespace troupe
