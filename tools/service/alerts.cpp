#include "persistence/records/alerts.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/alert_view.hpp"
#include "tools/service/monitoring.hpp"
#include "tools/service/webhooks.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_own_rules = 64;
constexpr std::size_t most_rules = 1024;

AlertRule named(const Snapshot& snapshot, const Call& call) {
  if (auto rule = read_alert_rule(snapshot, call.who.user, call.subject)) return std::move(*rule);
  throw Failure(Fault::NotFound,
                text("you have no alert {}; `troupe alert ls` lists yours", in_quotes(call.subject)));
}

Value shown(const Snapshot& snapshot, const AlertRule& rule) {
  return to_value(view_of(rule, count_firing(snapshot)[rule.id]));
}

void change(const Service& service, const Snapshot& snapshot, const Principal& who, AlertRule& rule,
            const AlertUpdate& update) {
  update_rule(rule, update);
  if (update.pool && !service.system->config()->has_pool(*update.pool)) {
    throw Failure(Fault::NotFound,
                  text("there is no pool {}; `troupe pools` lists them", in_quotes(update.pool->value)));
  }
  if (update.task) {
    const TaskState state =
        find_task(snapshot, {.who = who, .action = Action::ReadTask, .subject = text("{}", *update.task)});
    if (is_final(state.status)) {
      throw Failure(Fault::Conflict,
                    text("task {} is already {}, so the alert would never fire", state.id, state.status));
    }
  }
  if (update.webhook) set_webhook(service, rule, *update.webhook);
}

// `decide` gives the rule to answer with.
void amend(Service& service, const Call& call,
           const std::function<AlertRule(const Snapshot&, Batch&)>& decide, const Reply<Answer>& done) {
  const auto answer = std::make_shared<Answer>();
  const auto batch_of = [decide, answer](const Snapshot& snapshot) {
    Batch batch;
    answer->json = to_value(view_of(decide(snapshot, batch), 0));
    return batch;
  };
  service.system->amend_alerts(batch_of, Reply<>([answer, done](const Result<>& stored) {
                                 done(stored.map([&] { return *answer; }));
                               }),
                               call.trail);
}

}  // namespace

void list_alerts(Service& service, const Call& call, const Reply<Answer>& done) {
  reckon(service, done, [user = call.who.user](const Snapshot& snapshot) {
    auto firing = count_firing(snapshot);
    Value views = Value::list();
    for (const AlertRule& rule : read_alert_rules(snapshot, user))
      views.items.push_back(to_value(view_of(rule, firing[rule.id])));
    return Answer{.json = std::move(views)};
  });
}

void get_alert(Service& service, const Call& call, const Reply<Answer>& done) {
  reckon(service, done,
         [call](const Snapshot& snapshot) { return Answer{.json = shown(snapshot, named(snapshot, call))}; });
}

void post_alert(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [&service, request = from_value<AlertRequest>(call.body), who = call.who](
                          const Snapshot& snapshot, Batch& batch) {
    AlertRule rule{
        .owner = who.user, .name = request.name, .created_at = service.clock->now(), .trigger = request.on};
    change(service, snapshot, who, rule, request);
    if (read_alert_rule(snapshot, rule.owner, rule.name)) {
      throw Failure(Fault::Conflict,
                    text("you already have an alert {0}; change it with `troupe alert edit {0}`", rule.name));
    }
    if (read_alert_rules(snapshot, rule.owner).size() >= most_own_rules ||
        read_alert_rules(snapshot).size() >= most_rules) {
      throw Failure(Fault::Conflict, text("a user has at most {} alerts, and a cluster {}; delete one",
                                          most_own_rules, most_rules));
    }
    batch = write_alert_rule(snapshot, rule);
    return rule;
  };
  amend(service, call, decide, done);
}

void edit_alert(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [&service, update = from_value<AlertUpdate>(call.body), call](const Snapshot& snapshot,
                                                                                    Batch& batch) {
    AlertRule rule = named(snapshot, call);
    change(service, snapshot, call.who, rule, update);
    batch = write_alert_rule(snapshot, rule);
    return rule;
  };
  const auto answer = [&service, call, done](const Result<Answer>& stored) {
    stored ? get_alert(service, call, done) : done(stored);
  };
  amend(service, call, decide, Reply<Answer>(answer));
}

void delete_alert(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [call](const Snapshot& snapshot, Batch& batch) {
    AlertRule rule = named(snapshot, call);
    batch = remove_alert_rule(rule);
    return rule;
  };
  amend(service, call, decide, done);
}

}  // namespace troupe
