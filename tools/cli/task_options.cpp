#include "tools/cli/task_options.hpp"

#include <algorithm>

#include "runtime/base/unicode.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

// Makes `key` a mapping that options can add to. If the file has something else there, the result is
// thrown away, and the file's own value is refused when it is read.
Value& mapping_at(Value& parent, std::string_view key, Value& spare) {
  Value& child = parent.at(key);
  if (child.is_null()) child.kind = Value::Kind::Map;
  return child.kind == Value::Kind::Map ? child : spare;
}

void set_pairs(Value& document, const Arguments& arguments, const std::string& option, std::string_view key) {
  Value spare;
  for (const auto& pair : arguments.all(option)) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos) {
      option_value(option, "").position.refuse(in_quotes(pair) + " has no value; write NAME=VALUE");
    }
    mapping_at(document, key, spare)
        .set(pair.substr(0, equals), option_value(option, pair.substr(equals + 1)));
  }
}

// Each occurrence of the option is one entry, whose parts are separated by colons.
void set_list(Value& document, const Arguments& arguments, const std::string& option, std::string_view key,
              const Strings& parts) {
  if (!arguments.has(option)) return;
  Value list{.kind = Value::Kind::List, .position = arguments.value(option).position};
  for (const auto& given : arguments.all(option)) {
    const Strings values = split(given, ':');
    if (values.size() > parts.size()) {
      list.position.refuse(in_quotes(given) + " has too many parts; write " + join(parts, ":"));
    }
    Value& entry = list.items.emplace_back(Value{.position = list.position});
    for (std::size_t index = 0; index < values.size(); ++index) {
      entry.set(parts[index], option_value(option, values[index]));
    }
  }
  document.set(key, std::move(list));
}

// Each is [dataset:|model:]NAME[:VERSION][/SUBPATH]:/PATH[:ACCESS].
void set_mounts(Value& document, const Arguments& arguments) {
  if (!arguments.has("--mount")) return;
  Value list{.kind = Value::Kind::List, .position = arguments.value("--mount").position};
  for (const std::string& given : arguments.all("--mount")) {
    const auto divide = given.find(":/");
    if (divide == std::string::npos) {
      list.position.refuse(
          in_quotes(given) +
          " has no path; write VOLUME[/SUBPATH]:/PATH[:r|rw], or dataset:NAME[:VERSION]:/PATH");
    }
    Value& entry = list.items.emplace_back(Value{.position = list.position});
    const auto set = [&](std::string_view key, const std::string& content) {
      entry.set(key, option_value("--mount", content));
    };
    const std::string source = given.substr(0, std::min(divide, given.find('/')));
    if (source.size() < divide) set("subpath", given.substr(source.size() + 1, divide - source.size() - 1));
    const auto colon = source.find(':');
    const auto kind =
        colon == std::string::npos ? std::nullopt : from_name<SourceKind>(source.substr(0, colon));
    set(name_of(kind.value_or(SourceKind::Volume)), kind ? source.substr(colon + 1) : source);
    const auto last = given.find(':', divide + 1);
    set("path", given.substr(divide + 1, last - divide - 1));
    if (last != std::string::npos)
      set("access", lower(given.substr(last + 1)) == "ro" ? "r" : given.substr(last + 1));
  }
  document.set("mounts", std::move(list));
}

// An option speaks for every role, so a role's own word on the same thing goes.
void set_for_all_roles(Value& document, const Arguments& arguments) {
  Value spare;
  const auto each_role = [&](const std::function<void(Value&)>& change) {
    if (document.find("roles") == nullptr) return;
    for (Value& role : document.at("roles").items) {
      if (role.kind == Value::Kind::Map) change(role);
    }
  };
  const Value size = arguments.document({"gpus", "cpus", "memory", "gpu-model"});
  if (arguments.has("--storage")) {
    mapping_at(document, "resources", spare).set("storage", arguments.value("--storage"));
    each_role([&](Value& role) { role.at("resources").erase("storage"); });
  }
  for (const Value& amount : size.items) {
    mapping_at(document, "resources", spare).set(amount.key, amount);
    each_role([&](Value& role) { role.at("resources").erase(amount.key); });
    document.erase("spec");
  }
  if (arguments.has("--spec")) {
    if (!size.items.empty()) {
      arguments.value("--spec").position.refuse(
          "a spec stands in place of --gpus, --gpu-model, --cpus and --memory; give one or the other");
    }
    const auto keep_storage = [](Value& holder) {
      std::erase_if(holder.at("resources").items,
                    [](const Value& amount) { return amount.key != "storage"; });
    };
    keep_storage(document);
    each_role(keep_storage);
  }
  // An option speaks for a role's own image, folder and variables too.
  each_role([&](Value& role) {
    for (const char* key : {"image", "workdir"}) {
      if (arguments.has(text("--{}", key))) role.erase(key);
    }
    for (const std::string& pair : arguments.all("--env"))
      role.at("env").erase(pair.substr(0, pair.find('=')));
  });
  if (!arguments.command) return;
  Value words{.kind = Value::Kind::List, .position = option_value("the command after --", "").position};
  for (const auto& word : *arguments.command) {
    words.items.push_back({.kind = Value::Kind::Text, .text = word, .position = words.position});
  }
  const Value* type = document.find("type");
  if (type != nullptr && lower(type->text) == "slurm" && document.find("command") != nullptr) {
    document.set("args", std::move(words));
    return;
  }
  document.set("command", std::move(words));
  document.erase("args");
  each_role([](Value& role) { role.erase("command"), role.erase("args"); });
}

void set_recovery(Value& document, const Arguments& arguments) {
  const Value given = arguments.document({"restarts", "resubmits", "hang-timeout"});
  if (given.items.empty()) return;
  Value& settings = document.at("fault_tolerance");
  if (settings.is_scalar()) {
    const bool was_on = !settings.is_null() && from_value<FaultTolerance>(settings).settings;
    settings = {.kind = Value::Kind::Map, .key = settings.key, .position = given.items.front().position};
    if (!was_on && (arguments.has("--restarts") || arguments.has("--resubmits"))) {
      for (const auto* budget : {"restarts", "resubmits"}) settings.set(budget, Value::number(0));
    }
  }
  for (const Value& setting : given.items) settings.set(setting.key, setting);
  if (arguments.has("--hang-timeout")) settings.erase("recover_hangs");
  // An imported file may exempt every failure of the program, which would leave a budget nothing to do.
  const Value* fail_fast = settings.find("fail_fast");
  const Value* exempt = fail_fast != nullptr ? fail_fast->find("exit_codes_up_to") : nullptr;
  if (arguments.has("--restarts") && exempt != nullptr && exempt->text == "255") settings.erase("fail_fast");
}

}  // namespace

std::vector<Option> task_options() {
  return {{"--name", "NAME", "The task's name (default: the program's)"},
          {"--type", "TYPE", "command (default), pytorch, tensorflow, jax, mpi, ray, service or slurm"},
          {"--replicas", "N", "How many replicas start together (default 1)"},
          {"--gpus", "G", "GPUs of each replica, or a fraction of one"},
          {"--cpus", "C", "CPUs of each replica (default 1)"},
          {"--memory", "M", "Memory of each replica, such as 16Gi"},
          {"--storage", "S", "The most ephemeral storage of each replica"},
          {"--gpu-model", "M,N", "The GPU models that it may use"},
          {"--spec", "S,T", "Or a size that the pool offers; the first that fits"},
          {"--pool", "POOL", "The pool to queue in"},
          {"--fallback-pools", "P,Q", "Where it may run as idle work meanwhile"},
          {"--network-group", "G", "prefer (default), require or a group's name"},
          {"--project", "PROJECT", "The project that it belongs to"},
          {"--priority", "P", "low, medium (default) or high"},
          {"--class", "CLASS", "guaranteed, standard (default), spot or idle"},
          {"--time-limit", "D", "How long it may run, such as 1h30m"},
          {"--grace", "D", "From SIGTERM to SIGKILL (default 30s)"},
          {"--workdir", "DIR", "Where it runs (default: here)"},
          {"--image", "IMAGE", "An OCI image to run in; '' for the node's own programs"},
          {"--mount", "MOUNT", "VOLUME[/SUBPATH]:/PATH[:r|rw], or dataset:NAME[:VERSION]:/PATH; repeatable"},
          {"--upload", "DIR", "A folder to send along, and to run in"},
          {"--secret", "NAME", "One of your secrets, as a variable; repeatable"},
          {"--debug-hold", "D", "How long a Ray cluster is kept after its job"},
          {"--env", "K=V", "A variable for every replica; repeatable"},
          {"--label", "K=V", "A label; repeatable"},
          {"--visibility", "V", "private (default), or project to let its members see it"},
          {"--exclude", "NODES", "Nodes that it must not use, with commas"},
          {"--key", "K", "Make a repeat return the first task"},
          {"--dry-run", nullptr, "Print the resolved task, and submit nothing"},
          {"--nodelist", "NODES", "The only nodes that it may use, with commas"},
          {"--spread", nullptr, "Give each replica a node of its own"},
          {"--exclusive", nullptr, "Give each replica a whole node"},
          {"--array", "RANGE", "One member for each index: 0-99, or 0-99%8 for 8 at a time"},
          {"--after", "TASK[:ON]", "Wait for that task's success, failure, any end or start; repeatable"},
          {"--hold", nullptr, "Keep it from being placed until `troupe release`"},
          {"--restarts", "N", "How often a failed gang is started again on the same nodes"},
          {"--resubmits", "N", "How often it is placed again, after that or when a node is lost"},
          {"--hang-timeout", "D", "Recover it after so long without progress (default 30m)"}};
}

void apply_options(Value& document, const Arguments& arguments) {
  if (document.kind != Value::Kind::Map) return;
  const Value plain =
      arguments.document({"name", "type", "replicas", "pool", "project", "priority", "class", "grace",
                          "image", "upload", "debug-hold", "workdir", "array", "time-limit", "network-group",
                          "visibility", "spread", "exclusive", "hold"});
  for (const Value& option : plain.items) document.set(option.key, option);
  for (const auto& [option, key] : StringMap{{"--exclude", "exclude"},
                                             {"--nodelist", "nodes"},
                                             {"--fallback-pools", "fallback_pools"},
                                             {"--secret", "secrets"},
                                             {"--spec", "spec"}}) {
    if (arguments.has(option)) document.set(key, option_value(option, join(arguments.all(option), ",")));
  }
  set_pairs(document, arguments, "--env", "env");
  set_pairs(document, arguments, "--label", "labels");
  set_mounts(document, arguments);
  set_list(document, arguments, "--after", "after", {"task", "on"});
  set_for_all_roles(document, arguments);
  set_recovery(document, arguments);
  if (!arguments.has("--image") || !arguments.value("--image").text.empty()) return;
  document.erase("image");
  if (document.find("files") != nullptr)
    note("troupe: warning: with no image, the task's files are not created");
  document.erase("files");
}

}  // namespace troupe
