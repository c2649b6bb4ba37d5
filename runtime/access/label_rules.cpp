#include "runtime/access/label_rules.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/monitoring/patterns.hpp"

namespace troupe {

namespace {

std::string allowed_by(const LabelRule& rule) {
  Strings ways;
  if (!rule.values.empty()) ways.push_back("one of " + printable(abridged(rule.values, 20)));
  if (rule.pattern) ways.push_back("a match for " + in_quotes(*rule.pattern));
  return ways.empty() ? "any value" : join(ways, ", or ");
}

Result<> check_label(const std::string& key, const std::string& value, const std::vector<LabelRule>& rules) {
  auto rule = std::ranges::find(rules, key, &LabelRule::key);
  if (rule == rules.end()) rule = std::ranges::find(rules, "*", &LabelRule::key);
  if (rule == rules.end()) {
    Strings keys;
    for (const LabelRule& each : rules) keys.push_back(each.key);
    return failure(Fault::Conflict, text("label {} is not allowed here; the nearest allowed key is {}, and "
                                         "`troupe label-rule ls` lists all",
                                         in_quotes(key), in_quotes(nearest(key, keys))));
  }
  const bool listed =
      (rule->values.empty() && !rule->pattern) || std::ranges::count(rule->values, value) != 0;
  if (listed || (rule->pattern && Patterns({R"(\A(?:)" + *rule->pattern + R"()\z)"}).first_in(value)))
    return {};
  return failure(Fault::Conflict, text("label {} cannot be {}; give it {}", in_quotes(key), in_quotes(value),
                                       allowed_by(*rule)));
}

}  // namespace

Result<> check_labels(const StringMap& labels, const std::vector<LabelRule>& rules,
                      const std::optional<StringMap>& before) {
  if (rules.empty()) return {};
  for (const auto& [key, value] : labels) {
    if (before && before->contains(key) && before->at(key) == value) continue;
    if (auto checked = check_label(key, value, rules); !checked) return checked;
  }
  for (const LabelRule& rule : rules) {
    if (!rule.required || rule.key == "*" || labels.contains(rule.key) ||
        (before && !before->contains(rule.key)))
      continue;
    return failure(Fault::Conflict, text("label {} is required here; give --label {}=VALUE, with {}",
                                         in_quotes(rule.key), printable(rule.key), allowed_by(rule)));
  }
  return {};
}

}  // namespace troupe
