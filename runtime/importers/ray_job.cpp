#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

// Troupe chooses these, since several clusters may share a machine.
bool is_troupes(const std::string& option) {
  return option.ends_with("port") || option.ends_with("address") || option == "dashboard-host" ||
         option == "block" || option == "temp-dir";
}

// KubeRay puts them on a shell's command line, so they come with its quotes.
std::string start_options(const Field& parameters) {
  Strings options;
  for (const Field& each : parameters.entries()) {
    const std::string value = each.code();
    if (!check_identifier(each.key())) each.fault("it is no option of `ray start`");
    if (is_troupes(each.key())) {
      if (each.key() != "block" && each.key() != "dashboard-host")
        each.warn("ignored: Troupe chooses Ray's addresses, ports and folder");
    } else if (each.key() == "include-dashboard" || each.key() == "log-color" ||
               (lower(value) != "true" && lower(value) != "false")) {
      options.push_back(text("--{}={}", each.key(), value));
    } else if (lower(value) == "true") {
      options.push_back("--" + each.key());
    }
  }
  return join(options, " ");
}

RoleRequest read_group(Draft& draft, const Field& group, const std::string& name) {
  RoleRequest role = read_pod(draft, group["template"], name).role;
  if (const std::string options = start_options(group["rayStartParams"]); !options.empty())
    role.env["TROUPE_RAY_OPTIONS"] = options;
  // KubeRay joins the container's own words into a command that comes before `ray start`.
  Strings words = role.command ? role.command->argv : role.args;
  if (words.size() > 2 && words[1].starts_with('-') && words[0].ends_with("sh")) words = {words.back()};
  role.args.clear();
  role.command.reset();
  std::string script(trim(join(words, " ")));
  if (script.empty()) return role;
  constexpr std::string_view generated = "$KUBERAY_GEN_RAY_START_CMD";
  const std::string start = R"(eval "$TROUPE_RAY_START")";
  if (const auto at = script.find(generated); at != std::string::npos) {
    script.replace(at, generated.size(), start);
  } else if (script.find("ray start") != std::string::npos) {
    group["template"].fault("Troupe starts Ray itself; remove `ray start` from the container's command");
  } else {
    script += " && " + start;
  }
  role.command = Command{.script = script};
  return role;
}

void read_workers(Draft& draft, const Field& group) {
  std::string name = group["groupName"].word();
  if (!check_identifier(name) || name == "head" || name == "submitter" || draft.role(name) != nullptr) {
    name = text("workers-{}", draft.task.roles.size());
  }
  RoleRequest role = read_group(draft, group, name);
  const std::uint32_t least = group["minReplicas"].count().value_or(0);
  const std::uint32_t most = std::max(least, group["maxReplicas"].count().value_or(most_replicas));
  const std::uint32_t pods = std::clamp(group["replicas"].count().value_or(0), least, most);
  if (most > pods) {
    group["maxReplicas"].warn(
        text("a gang has one size, so the group keeps its {}", counted(pods, "replica")));
  }
  role.replicas = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      std::uint64_t{pods} * group["numOfHosts"].count().value_or(1), most_replicas + 1));
  draft.task.roles.emplace_back(name, std::move(role));
}

std::string from_base64(const Field& field) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char letter : field.word()) {
    if (letter == '=' || letter == '\n') continue;
    const auto digit = digits.find(letter);
    if (digit == std::string_view::npos) field.fault("it is not base64; use runtimeEnvYAML");
    bits = (bits << 6U) | (digit & 0x3FU);
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

// YAML's scalars come as text, and Ray wants its own settings typed. Variables and packages stay text.
void restore_types(Value& value) {
  const bool plain = value.text == "true" || value.text == "false" ||
                     (parse_integer(value.text) && !value.text.starts_with('0'));
  if (value.kind == Value::Kind::Text && plain && !value.key.empty()) value.kind = Value::Kind::Literal;
  if (value.key == "env_vars") return;
  for (Value& item : value.items) restore_types(item);
}

Strings submit_options(const Field& spec) {
  Strings options;
  const Field written = spec["runtimeEnvYAML"] | spec["runtimeEnv"];
  auto runtime = parse_documents(spec["runtimeEnvYAML"] ? written.code() : from_base64(written), "its text");
  if (!runtime) written.fault(runtime.error().message);
  if (runtime && !runtime->empty()) {
    restore_types(runtime->front());
    options.push_back("--runtime-env-json=" + to_json(runtime->front()));
  }
  for (const auto& [key, option] : StringMap{{"entrypointNumCpus", "--entrypoint-num-cpus="},
                                             {"entrypointNumGpus", "--entrypoint-num-gpus="},
                                             {"entrypointResources", "--entrypoint-resources="},
                                             {"jobId", "--submission-id="}}) {
    if (spec[key]) options.push_back(option + spec[key].code());
  }
  return options;
}

}  // namespace

void import_ray_job(Draft& draft) {
  const Field spec = draft.spec();
  const Field cluster = spec["rayClusterSpec"];
  draft.task.type = WorkloadType::Ray;
  if (!cluster) {
    cluster.fault(
        "it is missing; a task has a Ray cluster of its own, and cannot use one that clusterSelector names");
    return;
  }
  draft.task.roles.emplace_back("head", read_group(draft, cluster["headGroupSpec"], "head"));
  for (const Field& group : cluster["workerGroupSpecs"].list()) read_workers(draft, group);
  cluster["rayVersion"].take();
  if (cluster["enableInTreeAutoscaling"].is_true())
    cluster["enableInTreeAutoscaling"].warn("ignored: a gang has one size");

  // As under KubeRay, the entry point runs on the head, with the head's files and variables.
  const std::string entry(trim(spec["entrypoint"].code()));
  if (entry.empty()) spec["entrypoint"].fault("it is missing; give the command that the job runs");
  Strings words{"ray", "job", "submit"};
  std::ranges::copy(submit_options(spec), std::back_inserter(words));
  draft.task.roles.emplace_back(
      "submitter", RoleRequest{.resources = {.cpus = Cpus{100}},
                               .command = Command{.script = text("{} -- {}", shell_words(words), entry)}});
  spec["submissionMode"].take();
  if (!spec["shutdownAfterJobFinishes"].is_true()) {
    spec["shutdownAfterJobFinishes"].warn("the cluster ends with its job; --debug-hold keeps it for a while");
  } else if (const auto hold = spec["ttlSecondsAfterFinished"].as<Duration>(); hold > Duration{}) {
    draft.task.debug_hold = hold;
  }
  draft.set_deadline(spec["activeDeadlineSeconds"]);
  draft.set_suspended(spec["suspend"]);
  draft.set_retries("Never", spec["backoffLimit"].count().value_or(0));
}

}  // namespace troupe
