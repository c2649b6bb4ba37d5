#include "runtime/base/format.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

int print_rules(const Arguments& arguments, const Value& reply, const std::vector<LabelRuleView>& rules) {
  std::vector<Strings> rows;
  rows.reserve(rules.size());
  for (const LabelRuleView& rule : rules) {
    rows.push_back({rule.key, rule.required ? "yes" : "no",
                    rule.values.empty() && !rule.pattern ? "any" : join(rule.values, ", "),
                    rule.pattern.value_or("")});
  }
  print_listing(arguments, reply,
                {{.title = "KEY"},
                 {.title = "REQUIRED"},
                 {.title = "VALUES", .elastic = true},
                 {.title = "PATTERN", .elastic = true}},
                std::move(rows), "There is no rule, so any label is allowed.");
  return 0;
}

int ls(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get("/label-rules");
  return print_rules(arguments, reply, from_value<std::vector<LabelRuleView>>(reply));
}

int add(const Arguments& arguments) {
  Value rule = arguments.document({"pattern", "required"});
  rule.set("key", option_value("KEY", arguments.operands.front()));
  rule.set("values", to_value(arguments.listed("--values")));
  Client client(arguments.endpoint());
  const Value reply = client.post("/label-rules", to_value(from_value<LabelRule>(rule)));
  const auto all = from_value<std::vector<LabelRuleView>>(client.get("/label-rules"));
  if (all.size() == 1 && all.front().key != "*")
    note("No other key is allowed now; `troupe label-rule add '*'` allows all others.");
  return print_rules(arguments, reply, all);
}

}  // namespace

std::vector<CliCommand> label_rule_commands() {
  const Option key{"KEY", nullptr, "A label's key, or * for all others"};
  return {{.name = "label-rule ls",
           .summary = "List which labels tasks may and must have",
           .example = "troupe label-rule ls",
           .run = ls},
          {.name = "label-rule add",
           .summary = "Allow a key, or replace its rule",
           .operands = Operands::One,
           .operand = key,
           .options = {{"--values", "A,B", "The values that it may have"},
                       {"--pattern", "RE", "Or a regular expression for the whole value"},
                       {"--required", nullptr, "Every new task must have it"}},
           .example = "troupe label-rule add stage --values pretrain,sft --required",
           .run = add},
          {.name = "label-rule rm",
           .summary = "Delete rules; tasks keep their labels",
           .operands = Operands::Several,
           .operand = key,
           .example = "troupe label-rule rm stage",
           .run = [](const Arguments& arguments) {
             return remove_each(arguments, "/label-rules/", "The rule for", "is deleted");
           }}};
}

}  // namespace troupe
