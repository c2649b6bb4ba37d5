#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/rule_view.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {

namespace {

std::vector<NodePolicy> visible(Service& service, const Call& call) {
  return policies_for(call.who, service.system->rulebook(), *service.system->config(), service.clock->now());
}

NodePolicy named(Service& service, const Call& call, const std::string& name) {
  const std::vector<NodePolicy> policies = visible(service, call);
  const auto found = std::ranges::find(policies, name, &NodePolicy::name);
  if (found == policies.end()) {
    throw Failure(Fault::NotFound,
                  text("there is no policy {}; `troupe policy ls` lists them", in_quotes(name)));
  }
  return *found;
}

using Change = void (*)(Rulebook&, NodePolicy, const Principal&, Time);

void store(Service& service, const Call& call, const NodePolicy& policy, Change change,
           const Reply<Answer>& done) {
  service.system->edit_rules([change, policy, who = call.who,
                              now = service.clock->now()](Rulebook& book) { change(book, policy, who, now); },
                             Reply<>([&service, call, name = policy.name, done](const Result<>& stored) {
                               done(guarded([&] {
                                 must(stored);
                                 return Answer{.json = to_value(view_of(named(service, call, name)))};
                               }));
                             }),
                             call.trail);
}

}  // namespace

void list_policies(Service& service, const Call& call, const Reply<Answer>& done) {
  Value views = Value::list();
  for (const NodePolicy& policy : visible(service, call)) views.items.push_back(to_value(view_of(policy)));
  done(Answer{.json = std::move(views)});
}

void get_policy(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = to_value(view_of(named(service, call, call.subject)))});
}

void post_policy(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto policy = from_value<NodePolicy>(call.body);
  check_nodes(service, policy.nodes.each);
  store(service, call, policy, add_policy, done);
}

void edit_policy(Service& service, const Call& call, const Reply<Answer>& done) {
  Place{.value = call.body}.expect(Value::Kind::Map, {});
  Value document = to_value(named(service, call, call.subject));
  document.position = call.body.position;
  for (const Value& change : call.body.items) document.set(change.key, change);
  const auto policy = from_value<NodePolicy>(document);
  if (policy.name != call.subject) {
    throw Failure(Fault::Invalid, "a policy keeps its name; add another, and delete this one");
  }
  if (call.body.find("nodes") != nullptr) check_nodes(service, policy.nodes.each);
  store(service, call, policy, replace_policy, done);
}

void delete_policy(Service& service, const Call& call, const Reply<Answer>& done) {
  const Answer last{.json = to_value(view_of(named(service, call, call.subject)))};
  service.system->edit_rules(
      [name = call.subject, who = call.who](Rulebook& book) { remove_policy(book, name, who); },
      answer_with(last, done), call.trail);
}

}  // namespace troupe
