#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

// Kubernetes makes $ of every $$. Troupe does only before a variable that it would replace.
std::string unescaped(std::string_view word, const StringMap& env) {
  std::string out;
  for (auto at = word.find("$$"); at != std::string_view::npos; at = word.find("$$")) {
    const std::string_view rest = word.substr(at + 2);
    const bool guards =
        rest.starts_with('(') && env.contains(std::string(rest.substr(1, rest.find(')') - 1)));
    out += word.substr(0, at + (guards ? 2 : 1));
    word = rest;
  }
  return out += word;
}

class VariableReader {
 public:
  VariableReader(Draft& draft, const Field& pod_template, const std::string& role,
                 const ResourceRequest& resources)
      : draft_(draft), template_(pod_template), role_(role), resources_(resources) {}

  StringMap read(const Field& container) {
    for (const Field& source : container["envFrom"].list()) read_source(source);
    for (const Field& entry : container["env"].list()) {
      const std::string name = entry["name"].word();
      const Field from = entry["valueFrom"];
      if (name.empty() || !check_variable(name)) {
        entry.fault("a variable needs a `name` with no = in it");
      } else if (from["secretKeyRef"]) {
        take_secret(name, from["secretKeyRef"]);
      } else if (const auto value = from ? value_from(from) : plain_value(entry["value"])) {
        env_[name] = *value;
      }
    }
    return env_;
  }

 private:
  std::string plain_value(const Field& field) {
    const std::string written = field.code();
    if (placeholder_in_value(written) == written && !written.starts_with('<')) std::ignore = field.word();
    for (const std::string& secret : draft_.task.secrets.each) {
      if (written.find("$(" + secret + ")") == std::string::npos) continue;
      field.fault(text("a secret cannot be part of another variable; use ${} in the command", secret));
    }
    return expand(unescaped(written, env_), env_);
  }

  void take_secret(const std::string& name, const Field& reference) {
    Strings& secrets = draft_.task.secrets.each;
    if (reference["optional"].is_true()) {
      reference.warn(text("left out, since it is optional; --secret {} gives it", printable(name)));
      return;
    }
    env_.erase(name);
    if (std::ranges::count(secrets, name) == 0) secrets.push_back(name);
    reference.warn(text("it is your secret {0}; store that with `troupe secret add {0}`", printable(name)));
  }

  void read_source(const Field& source) {
    const bool secret = static_cast<bool>(source["secretRef"]);
    const Field reference = source["secretRef"] | source["configMapRef"];
    const std::string prefix = source["prefix"].word();
    const auto other = draft_.neighbour(secret ? "Secret" : "ConfigMap", reference["name"].word());
    if (!other) {
      reference.warn(text("its variables are missing, since it is not in this file; give them with {}",
                          secret ? "--secret" : "--env"));
      return;
    }
    for (const char* key : {"data", "stringData"}) {
      for (const Field& each : (*other)[key].entries()) {
        if (secret) take_secret(prefix + each.key(), reference);
        if (!secret) env_[prefix + each.key()] = each.raw();
      }
    }
    reference.take();
  }

  std::optional<std::string> value_from(const Field& from) {
    from.take();
    if (from["fieldRef"]) return field_of_pod(from["fieldRef"]["fieldPath"]);
    if (from["resourceFieldRef"]) return amount_of(from["resourceFieldRef"]);
    const Field reference = from["configMapKeyRef"];
    const auto other = draft_.neighbour("ConfigMap", reference["name"].word());
    if (other && (*other)["data"][reference["key"].raw()])
      return (*other)["data"][reference["key"].raw()].raw();
    if (reference["optional"].is_true()) {
      from.warn("left out, since it is optional and not in this file");
    } else {
      from.fault(
          "its value is not in this file; add the ConfigMap as another document, or write the value here");
    }
    return std::nullopt;
  }

  std::optional<std::string> field_of_pod(const Field& field) {
    static const RE2 keyed(R"(metadata\.(labels|annotations)\[['"](.*)['"]\])");
    std::string job = draft_.task.name.value_or("job");
    const std::string space = draft_.job["metadata"]["namespace"].raw();
    const StringMap known{{"metadata.name", text("{}-{}-$(TROUPE_ROLE_INDEX)", job, role_)},
                          {"metadata.namespace", space.empty() ? "default" : space},
                          {"metadata.uid", "$(TROUPE_TASK)-$(TROUPE_ATTEMPT)-$(TROUPE_REPLICA)"},
                          {"spec.nodeName", "$(TROUPE_NODE)"},
                          {"status.podIP", "$(TROUPE_ADDRESS)"},
                          {"status.hostIP", "$(TROUPE_ADDRESS)"}};
    if (known.contains(field.raw())) return known.at(field.raw());
    std::string kind;
    std::string key;
    if (RE2::FullMatch(field.raw(), keyed, &kind, &key)) {
      if (key.ends_with("completion-index") && draft_.task.array) return "$(TROUPE_ARRAY_INDEX)";
      if (key.ends_with("-index")) return "$(TROUPE_ROLE_INDEX)";
      if (key.ends_with("replica-type") || key.ends_with("task-spec")) return role_;
      if (key.ends_with("job-name")) return job;
      if (template_["metadata"][kind][key]) return template_["metadata"][kind][key].raw();
    }
    field.warn("left out: a replica has no such field");
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> amount_of(const Field& reference) const {
    const std::string name = reference["resource"].raw();
    const std::string divisor = reference["divisor"].raw();
    const auto rounded_up = [](std::int64_t amount, std::int64_t unit) {
      return std::to_string((amount + unit - 1) / unit);
    };
    if (name.ends_with(".cpu")) {
      return rounded_up(resources_.cpus.value_or(one_cpu).value, divisor == "1m" ? 1 : one_cpu.value);
    }
    if (name.ends_with(".memory") && resources_.memory) {
      return rounded_up(resources_.memory->value,
                        std::max<std::int64_t>(parse_bytes(divisor).value_or(Bytes{}).value, 1));
    }
    reference.warn("left out: the container does not ask for that resource");
    return std::nullopt;
  }

  Draft& draft_;
  const Field& template_;
  const std::string& role_;
  const ResourceRequest& resources_;
  StringMap env_;
};

}  // namespace

StringMap read_variables(Draft& draft, const Field& container, const Field& pod_template,
                         const std::string& role, const ResourceRequest& resources) {
  return VariableReader(draft, pod_template, role, resources).read(container);
}

Strings read_words(const Field& words, const StringMap& env) {
  Strings all;
  for (const Field& word : words.list()) all.push_back(unescaped(word.code(), env));
  return all;
}

}  // namespace troupe
