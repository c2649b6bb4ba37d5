#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/importers/draft.hpp"
#include "runtime/model/image.hpp"

namespace troupe {

namespace {

// With no shell to replace it, `${NAME}` was meant for a tool that fills in templates.
void check_for_shell(const Field& container, const Strings& words, const StringMap& env) {
  const auto is_flag = [](const std::string& word) {
    return word.starts_with('-') && word.size() <= 6 && word.find('c') != std::string::npos &&
           !word.starts_with("--");
  };
  if (std::ranges::any_of(words, is_flag)) return;
  for (const char* key : {"command", "args"}) {
    for (const Field& each : container[key].list()) {
      const std::string word = each.raw();
      const auto open = word.find("${");
      const std::string name =
          open == std::string::npos ? "" : word.substr(open + 2, word.find('}', open) - open - 2);
      if (name.empty()) continue;
      if (env.contains(name) || !container["command"]) {
        each.warn(text("no shell replaces ${{{0}}} here; write $({0}) for a variable", printable(name)));
      } else {
        each.fault(in_quotes("${" + name + "}") + " is an unfilled template placeholder; fill it in");
      }
    }
  }
}

void read_hooks(const Field& container) {
  const Field hook = container["lifecycle"]["postStart"];
  const std::vector<Field> words = hook["exec"]["command"].list();
  if (!words.empty() && !trim(words.back().raw()).starts_with("echo")) {
    hook.fault("Troupe runs no hooks; put its command before the container's own");
  }
  container["lifecycle"].warn("ignored: Troupe runs no hooks");
}

// A role or an init step.
template <class Request>
void read_container(Request& out, Draft& draft, const Field& container, const StringMap& env) {
  out.image = if_any(container["image"].word("image"));
  if (const auto image = out.image ? parse_image(*out.image) : ImageName{};
      !image && !draft.notes.is_overridden("image")) {
    container["image"].fault(image.error().message);
  }
  out.env = env;
  out.workdir = if_any(container["workingDir"].word("workdir"));
  Strings words = read_words(container["command"], env);
  const bool own = !words.empty();
  std::ranges::move(read_words(container["args"], env), std::back_inserter(words));
  check_for_shell(container, words, env);
  if (own) out.command = Command{.argv = words};
  if (!own) out.args = words;
  read_hooks(container);
  // A tag is looked up for each task.
  if (container["imagePullPolicy"].raw() == "Never")
    container["imagePullPolicy"].warn("ignored: the image must be in a registry");
  container["name"].take();
}

void skip_sidecar(const Field& container) {
  if (read_resources(container["resources"]).gpus) {
    container.fault(
        "a replica is one container, and this second one asks for GPUs; merge the two, or remove one");
  }
  container.warn(text("the sidecar {} is not run, since a replica is one container",
                      in_quotes(container["name"].raw())));
}

// The operator's own name for it; or else the first that has GPUs; or else the first.
std::size_t main_among(const std::vector<Field>& containers, std::string_view main) {
  const auto has_gpus = [](const Field& each) { return read_resources(each["resources"]).gpus.has_value(); };
  auto found =
      std::ranges::find_if(containers, [&](const Field& each) { return each["name"].raw() == main; });
  if (found == containers.end() || main.empty()) found = std::ranges::find_if(containers, has_gpus);
  return found == containers.end() ? 0 : static_cast<std::size_t>(found - containers.begin());
}

// One that waits for a name in the cluster's DNS, or for ssh, would wait for ever.
bool only_waits(const Field& container) {
  std::string script;
  for (const char* key : {"command", "args"}) {
    for (const Field& word : container[key].list()) script += word.raw() + " ";
  }
  const auto has = [&](std::string_view word) { return script.find(word) != std::string::npos; };
  return (has("until ") || has("while ") || has("for ")) && has("sleep") &&
         std::ranges::any_of(
             name_list("nslookup", "ping ", "nc ", "ssh ", "getent", "host ", "dig ", "health-check"), has);
}

void read_init(Draft& draft, const Field& pod_template, const std::string& role, RoleRequest& out) {
  const Field pod = pod_template["spec"];
  for (const Field& container : pod["initContainers"].list()) {
    if (container["restartPolicy"].raw() == "Always") {
      skip_sidecar(container);
    } else if (only_waits(container)) {
      container.warn("not run: it waits for other pods, and all replicas start together");
    } else if (container["securityContext"]["privileged"].is_true()) {
      container.warn(
          "not run: it needs privileges, and so sets up the node, which is for an administrator to do");
    } else {
      InitRequest& step = out.init.emplace_back(InitRequest{.name = container["name"].word()});
      if (!check_identifier(step.name) || step.name == role) step.name = text("init-{}", out.init.size());
      read_container(step, draft, container,
                     read_variables(draft, container, pod_template, role, out.resources));
      read_volumes(draft, pod, container, step.name);
      container["resources"].warn("ignored: an init step has the resources of its replica");
      container["securityContext"].warn("ignored: an init step runs as the task's owner");
    }
  }
}

}  // namespace

Pod read_pod(Draft& draft, const Field& pod_template, const std::string& role, std::string_view main) {
  const Field pod = pod_template["spec"];
  const std::vector<Field> containers = pod["containers"].list();
  if (containers.empty()) {
    pod["containers"].fault("there is no container; add one, or check the indentation");
    return {.container = pod["containers"], .restart_policy = pod["restartPolicy"]};
  }
  const Field& container = containers[main_among(containers, main)];
  for (const Field& other : containers) {
    if (&other != &container) skip_sidecar(other);
  }
  RoleRequest out{.resources = read_resources(container["resources"])};
  read_node_choice(draft, pod, out.resources);
  read_container(out, draft, container, read_variables(draft, container, pod_template, role, out.resources));
  read_volumes(draft, pod, container, role);
  read_init(draft, pod_template, role, out);

  if (const auto grace = pod["terminationGracePeriodSeconds"].as<Duration>())
    draft.grace = std::max(*grace, draft.grace.value_or(*grace));
  draft.set_deadline(pod["activeDeadlineSeconds"]);
  draft.set_priority(pod["priorityClassName"]);
  // Troupe places the gang, on its nodes' own network.
  for (const char* key : {"schedulerName", "hostNetwork", "dnsPolicy"}) pod[key].take();
  return {.role = std::move(out), .container = container, .restart_policy = pod["restartPolicy"]};
}

}  // namespace troupe
