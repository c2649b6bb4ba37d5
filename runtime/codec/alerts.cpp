#include "runtime/codec/mapping.hpp"
#include "runtime/model/alert.hpp"
#include "schemas/alerts.capnp.h"

namespace troupe {

namespace mapping {

static void put(schema::AlertRule::Builder out, const AlertRule& rule) {
  out.setId(rule.id.value);
  out.setOwner(view(rule.owner.value));
  out.setName(view(rule.name));
  out.setCreatedAt(micros(rule.created_at));
  out.setTrigger(static_cast<schema::Trigger>(rule.trigger));
  out.setTask(rule.task.value_or(TaskId{}).value);
  out.setProject(view(rule.project));
  out.setPool(view(rule.pool.value));
  out.setEveryone(rule.everyone);
  auto statuses = out.initStatuses(count(rule.statuses));
  for (unsigned index = 0; index < statuses.size(); ++index)
    statuses.set(index, static_cast<std::uint8_t>(rule.statuses[index]));
  out.setMetric(static_cast<std::uint8_t>(rule.metric));
  out.setBreach(static_cast<schema::Breach>(rule.breach));
  out.setThreshold(rule.threshold);
  out.setDuration(rule.duration.count());
  out.setWebhook(bytes(rule.webhook));
  out.setWebhookHost(view(rule.webhook_host));
  out.setFormat(static_cast<schema::WebhookFormat>(rule.format));
}

static AlertRule get(schema::AlertRule::Reader in) {
  return {.id = {in.getId()},
          .owner = {get(in.getOwner())},
          .name = get(in.getName()),
          .created_at = time_at(in.getCreatedAt()),
          .trigger = from_wire<Trigger>(in.getTrigger()),
          .task = if_set(TaskId{in.getTask()}),
          .project = get(in.getProject()),
          .pool = {get(in.getPool())},
          .everyone = in.getEveryone(),
          .statuses = get_each(in.getStatuses(), from_wire<Status, std::uint8_t>),
          .metric = from_wire<Metric>(in.getMetric()),
          .breach = from_wire<Breach>(in.getBreach()),
          .threshold = in.getThreshold(),
          .duration = Duration{in.getDuration()},
          .webhook = get(in.getWebhook()),
          .webhook_host = get(in.getWebhookHost()),
          .format = from_wire<WebhookFormat>(in.getFormat())};
}

static void put(schema::AlertWatches::Builder out, const AlertWatches& watches) {
  put_each(out.initEach(count(watches)), watches,
           [](schema::AlertWatch::Builder each, const AlertWatch& watch) {
             each.setRule(watch.rule.value);
             each.setFiring(watch.firing);
             each.setEpisodes(watch.episodes);
             each.setSince(micros(watch.since));
           });
}

static AlertWatches get(schema::AlertWatches::Reader in) {
  return get_each(in.getEach(), [](schema::AlertWatch::Reader each) {
    return AlertWatch{.rule = {each.getRule()},
                      .firing = each.getFiring(),
                      .episodes = each.getEpisodes(),
                      .since = if_set(time_at(each.getSince()))};
  });
}

static void put(schema::Notice::Builder out, const Notice& notice) {
  out.setSerial(notice.id.value);
  out.setTime(micros(notice.time));
  out.setOwner(view(notice.owner.value));
  out.setAlert(view(notice.alert));
  out.setTrigger(static_cast<schema::Trigger>(notice.trigger));
  out.setFiring(notice.firing);
  out.setTask(notice.task.value_or(TaskId{}).value);
  out.setNode(view(notice.node.value_or(NodeName{}).value));
  out.setMessage(view(notice.message));
  out.setDelivery(static_cast<schema::Delivery>(notice.delivery));
  out.setProblem(view(notice.problem));
}

static Notice get(schema::Notice::Reader in) {
  return {.id = {in.getSerial()},
          .time = time_at(in.getTime()),
          .owner = {get(in.getOwner())},
          .alert = get(in.getAlert()),
          .trigger = from_wire<Trigger>(in.getTrigger()),
          .firing = in.getFiring(),
          .task = if_set(TaskId{in.getTask()}),
          .node = if_set(NodeName{get(in.getNode())}),
          .message = get(in.getMessage()),
          .delivery = from_wire<Delivery>(in.getDelivery()),
          .problem = get(in.getProblem())};
}

static void put(schema::AlertState::Builder out, const AlertState& state) {
  out.setLastRule(state.last_rule.value);
  out.setLastNotice(state.last_notice.value);
  out.setLastTask(state.last_task.value);
}

static AlertState get(schema::AlertState::Reader in) {
  return {
      .last_rule = {in.getLastRule()}, .last_notice = {in.getLastNotice()}, .last_task = {in.getLastTask()}};
}

}  // namespace mapping

TROUPE_CODEC(AlertRule, AlertRule)
TROUPE_CODEC(AlertWatches, AlertWatches)
TROUPE_CODEC(Notice, Notice)
TROUPE_CODEC(AlertState, AlertState)

}  // namespace troupe
