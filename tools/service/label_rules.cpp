#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/team.hpp"

namespace troupe {
namespace {

Value view_of(const LabelRule& rule) {
  return to_value(LabelRuleView{.key = rule.key,
                                .values = rule.values,
                                .pattern = rule.pattern,
                                .required = rule.required,
                                .from_file = !rule.added});
}

std::optional<LabelRule> changeable(const Service& service, const std::string& key) {
  const SharedConfig config = service.system->config();
  const auto found = std::ranges::find(config->label_rules, key, &LabelRule::key);
  if (found == config->label_rules.end()) return std::nullopt;
  if (found->added) return *found;
  throw Failure(Fault::Conflict,
                text("the rule for {} is in the cluster file; change it there, and run `troupe apply`",
                     in_quotes(key)));
}

void erase_rule(TeamRules& rules, const std::string& key) {
  std::erase_if(rules.label_rules, [&](const LabelRule& each) { return each.key == key; });
}

}  // namespace

void list_label_rules(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  const SharedConfig config = service.system->config();
  Value views = Value::list();
  for (const LabelRule& rule : config->label_rules) views.items.push_back(view_of(rule));
  done(Answer{.json = std::move(views)});
}

void post_label_rule(Service& service, const Call& call, const Reply<Answer>& done) {
  auto rule = from_value<LabelRule>(call.body);
  changeable(service, rule.key);
  rule.added = true;
  const auto set = [rule](TeamRules& rules) {
    erase_rule(rules, rule.key);
    if (rules.label_rules.size() >= 256)
      throw Failure(Fault::Conflict, "the cluster is at its limit of 256 label rules; delete one");
    rules.label_rules.push_back(rule);
  };
  service.system->edit_team_rules(set, answer_with({.json = view_of(rule)}, done), call.trail);
}

void delete_label_rule(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto rule = changeable(service, call.subject);
  if (!rule) {
    throw Failure(Fault::NotFound, text("there is no rule for {}; `troupe label-rule ls` lists them",
                                        in_quotes(call.subject)));
  }
  service.system->edit_team_rules([key = call.subject](TeamRules& rules) { erase_rule(rules, key); },
                                  answer_with({.json = view_of(*rule)}, done), call.trail);
}

}  // namespace troupe
