#include <unistd.h>

#include <span>

#include "runtime/base/unicode.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/frameworks/inheritance.hpp"
#include "runtime/importers/job_file.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_options.hpp"

namespace troupe {
namespace {

std::vector<Value> documents_of(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    return {{.kind = Value::Kind::Map, .position = option_value("the command line", "").position}};
  }
  const std::string& name = arguments.operands.front();
  const std::string source = name == "-" ? "stdin" : name;
  Strings overridden;
  for (const auto& [option, values] : arguments.options)
    overridden.push_back(join(split(option.substr(2), '-'), "_"));
  if (arguments.has("--nodelist")) overridden.emplace_back("nodes");
  auto file = read_job_file(read_input(name), source, overridden);
  if (!file) {
    // Each fault has a line of its own.
    Strings faults = split(file.error().message, '\n');
    for (const std::string& fault : std::span(faults).first(faults.size() - 1)) note("troupe: " + fault);
    throw Failure(file.error().fault, faults.back());
  }
  for (const std::string& warning : file->warnings) note("troupe: warning: " + warning);
  std::vector<Value> documents = std::move(file->documents);
  if (documents.empty()) {
    throw Failure(Fault::Invalid, source + ":1: the file holds no task; write at least `command: …`");
  }
  return documents;
}

// A batch script that runs elsewhere may still want to go back.
void note_submit_folder(Value& document) {
  const Value* type = document.find("type");
  const Value* env = document.find("env");
  if (type == nullptr || type->text != name_of(WorkloadType::Slurm) || document.find("workdir") == nullptr ||
      (env != nullptr && (env->kind != Value::Kind::Map || env->find("SLURM_SUBMIT_DIR") != nullptr))) {
    return;
  }
  std::error_code reported_later;
  document.at("env").set("SLURM_SUBMIT_DIR",
                         Value::of(std::filesystem::current_path(reported_later).string()));
}

StringMap own_environment() {
  StringMap env;
  for (char** entry = environ; *entry != nullptr; entry = std::next(entry)) {
    const std::string_view variable = *entry;
    const auto equals = variable.find('=');
    if (equals != 0 && equals != std::string_view::npos) {
      env.emplace(variable.substr(0, equals), variable.substr(equals + 1));
    }
  }
  env = inheritable(std::move(env));
  std::erase_if(env, [](const auto& variable) {
    if (is_utf8(variable.first) && is_utf8(variable.second)) return false;
    note(text("troupe: warning: the variable {} is not UTF-8, and is not passed on", variable.first));
    return true;
  });
  return env;
}

}  // namespace

TaskFile read_here(const Value& document) {
  std::error_code gone;
  const SubmitContext context{.folder = std::filesystem::current_path(gone), .home = home_folder()};
  if (gone) throw Failure(Fault::Invalid, "the current folder no longer exists; change to another");
  return must(read_task(document, context));
}

std::vector<TaskFile> read_tasks(const Arguments& arguments) {
  std::vector<TaskFile> tasks;
  for (Value& document : documents_of(arguments)) {
    apply_options(document, arguments);
    note_submit_folder(document);
    tasks.push_back(read_here(document));
  }
  return tasks;
}

void print_warnings(const Value& task) {
  const Value* warnings = task.find("warnings");
  if (warnings == nullptr) return;
  for (const Value& warning : warnings->items) note("troupe: warning: " + warning.text);
}

void print_dry_run(const std::vector<TaskFile>& tasks, bool json) {
  Value previews = Value::list();
  Strings documents;
  for (const TaskFile& task : tasks) {
    previews.items.push_back(preview_of(task.resolved, user_name(geteuid())));
    TaskRequest request = task.request;
    request.inherited_env.clear();
    if (request.roles.empty()) request.replicas = request.replicas.value_or(1);
    if (request.spec.each.empty() && request.roles.empty())
      request.resources.cpus = request.resources.cpus.value_or(one_cpu);
    documents.push_back(to_yaml(to_value(request)));
  }
  json ? print_json(tasks.size() == 1 ? previews.items.front() : previews) : print(join(documents, "---\n"));
}

std::vector<Value> requests_of(std::vector<TaskFile> tasks) {
  const StringMap env = own_environment();
  std::vector<Value> requests;
  for (TaskFile& task : tasks) {
    if (task.request.inherit_env) task.request.inherited_env.insert(env.begin(), env.end());
    requests.push_back(to_value(task.request));
  }
  return requests;
}

std::optional<std::string> idempotency_key(const Arguments& arguments) {
  auto key = arguments.get<std::string>("--key", {.most = 255, .check = check_filled});
  if (key && printable(*key) != *key) {
    throw Failure(Fault::Invalid, "--key: it holds a control character; use printable text");
  }
  return key;
}

}  // namespace troupe
