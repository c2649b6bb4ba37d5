#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/formats/forms.hpp"
#include "tools/client/client.hpp"

namespace troupe {

struct Option {
  const char* names;  // "--follow" or "-f,--follow"
  const char* value;  // What it takes, for the help; null for a flag.
  const char* help;   // Null hides it.
};

// What was typed after a command's name.
struct Arguments {
  Strings operands;
  std::optional<Strings> command;          // After `--`.
  std::map<std::string, Strings> options;  // By long name; a flag's value is "true".

  [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
  [[nodiscard]] bool json() const { return has("--json"); }
  [[nodiscard]] Strings all(const std::string& option) const {
    return has(option) ? options.at(option) : Strings{};
  }
  // The last one given, as a document value that names the option in errors.
  [[nodiscard]] Value value(const std::string& option) const;
  [[nodiscard]] Endpoint endpoint() const;
  // Of all its occurrences, each of which may list several with commas.
  [[nodiscard]] Strings listed(const std::string& option) const;

  template <class T>
  [[nodiscard]] std::optional<T> get(const std::string& option, const Rule& rule = {}) const {
    if (!has(option)) return std::nullopt;
    T result{};
    Form<T>::read(result, {.value = value(option)}, rule);
    return result;
  }

  // A time, or a duration from now.
  [[nodiscard]] Time moment(const std::string& option) const;
  // A time, a day, or a duration before now.
  [[nodiscard]] std::optional<Time> past_moment(const std::string& option) const;
  // The options of these names, without their leading dashes, as a document. Its keys have _ for -.
  [[nodiscard]] Value document(std::initializer_list<std::string_view> keys) const;
};

Value option_value(const std::string& option, const std::string& content);

enum class Operands : std::uint8_t {
  None,
  OneTask,
  Tasks,
  FileAndCommand,
  One,
  Optional,
  Several,
  TaskAndCommand,
  TaskAndOne,
  AnyTasks,
  TaskAndSeveral,
  Any
};

struct CliCommand {
  const char* name;  // "ls", or "admin drain"
  const char* summary;
  Operands operands = Operands::None;
  Option operand{};  // Its name and help, unless it is a task or a task file.
  std::vector<Option> options;
  const char* example;
  int (*run)(const Arguments&);  // Returns the exit status, or throws Failure.
};

CliCommand up_command();
CliCommand down_command();
CliCommand status_command();
CliCommand console_command();
CliCommand nodes_command();
CliCommand submit_command();
CliCommand resubmit_command();
CliCommand run_command();
CliCommand exec_command();
CliCommand shell_command();
CliCommand port_forward_command();
CliCommand bisect_command();
CliCommand probe_command();
CliCommand ls_command();
CliCommand show_command();
CliCommand events_command();
CliCommand logs_command();
CliCommand why_command();
CliCommand wait_command();
CliCommand clone_command();
CliCommand top_command();
CliCommand metrics_command();
CliCommand report_command();
CliCommand context_command();
CliCommand audit_command();
CliCommand register_command();
CliCommand fill_command();
CliCommand samples_command();
CliCommand fleet_command();
CliCommand stop_command();
CliCommand rm_command();
CliCommand label_command();
CliCommand hold_command();
CliCommand release_command();
CliCommand update_command();
CliCommand controller_command();
CliCommand agent_command();
CliCommand apply_command();
CliCommand login_command();
CliCommand logout_command();
CliCommand chaos_sim_command();
CliCommand chaos_goodput_command();
CliCommand doctor_command();
CliCommand schema_command();
CliCommand completion_command();
CliCommand manual_command();
std::vector<CliCommand> pool_commands();
std::vector<CliCommand> sharing_commands();
std::vector<CliCommand> project_commands();
std::vector<CliCommand> label_rule_commands();
std::vector<CliCommand> token_commands();
std::vector<CliCommand> policy_commands();
std::vector<CliCommand> volume_commands();
std::vector<CliCommand> dataset_commands();
std::vector<CliCommand> model_commands();
std::vector<CliCommand> secret_commands();
std::vector<CliCommand> alert_commands();
std::vector<CliCommand> sim_commands();
std::vector<CliCommand> admin_reservation_commands();
std::vector<CliCommand> admin_actor_commands();
std::vector<CliCommand> admin_node_commands();
std::vector<CliCommand> admin_token_commands();
std::vector<CliCommand> admin_store_commands();

// Those for people, in the order of the help.
std::vector<CliCommand> all_commands();
// Of the first word that several commands share, such as `admin`; null for any other.
const char* group_summary(std::string_view word);
std::vector<Option> common_options();

// One line from the terminal, less its spaces.
std::string ask_user(const std::string& question);

// Prints the error, and returns its exit status.
int report(const Error& error);

// A file that the user named, or `-` for stdin, up to just past the limit of its size.
std::string read_input(const std::string& name, std::size_t limit = DocumentLimits{}.bytes);

}  // namespace troupe
