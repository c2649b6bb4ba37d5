#include "runtime/views/alert_view.hpp"

#include "runtime/alerts/findings.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"

namespace troupe {
namespace {

void refuse_if(bool wrong, const std::string& problem) {
  if (wrong) throw Failure(Fault::Invalid, problem);
}

double read_threshold(const std::string& written, Metric metric) {
  std::string bare(trim(written));
  const Unit unit = unit_of(metric);
  if (bare.ends_with("/s") && (unit == Unit::SizeRate || unit == Unit::Rate)) bare.resize(bare.size() - 2);
  if (bare.ends_with('%') && unit == Unit::Percent) bare.pop_back();
  char* end = nullptr;
  const double number = std::strtod(bare.c_str(), &end);
  if (!bare.empty() && *end == '\0' && std::isfinite(number)) return number;
  if (const auto size = parse_bytes(bare); size && (unit == Unit::Size || unit == Unit::SizeRate))
    return static_cast<double>(size->value);
  if (const auto time = parse_duration(bare); time && unit == Unit::Seconds) return seconds_in(*time);
  throw Failure(Fault::Invalid, text("{} is no threshold for {}, whose unit is {}; write a number",
                                     in_quotes(written), metric, unit));
}

void update_metric(AlertRule& rule, const AlertUpdate& update) {
  const int breaches = (update.above ? 1 : 0) + (update.below ? 1 : 0) + (update.nan ? 1 : 0);
  if (rule.trigger != Trigger::Metric) {
    refuse_if(update.metric || breaches != 0, "--metric, --above, --below and --nan go with --on metric");
    return;
  }
  refuse_if(rule.id == AlertId{} && !update.metric, "--on metric needs --metric, such as --metric loss");
  refuse_if(breaches > 1 || (update.metric && breaches == 0),
            "give the metric one of --above, --below and --nan");
  rule.metric = update.metric.value_or(rule.metric);
  refuse_if(!is_of_replica(rule.metric),
            text("{} is not measured of replicas, so it has no alerts; choose another metric", rule.metric));
  if (update.nan) rule.breach = Breach::NotFinite;
  if (const auto& threshold = update.above ? update.above : update.below) {
    rule.breach = update.above ? Breach::Above : Breach::Below;
    rule.threshold = read_threshold(*threshold, rule.metric);
  }
}

// Slack reads these three as markup, in which a task's name could call a whole channel.
std::string for_slack(const std::string& words) {
  std::string escaped;
  for (const char letter : printable(words)) {
    if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '<' || letter == '>') {
      escaped += letter == '<' ? "&lt;" : "&gt;";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

}  // namespace

void update_rule(AlertRule& rule, const AlertUpdate& update) {
  refuse_if(!update.status.empty() && rule.trigger != Trigger::Status, "--status goes with --on status");
  refuse_if(update.duration && rule.trigger != Trigger::Wait && rule.trigger != Trigger::Metric,
            "--for goes with --on wait or --on metric");
  refuse_if(rule.trigger == Trigger::Node && (update.task || update.project || update.all.value_or(false)),
            "--on node is about no task; of the filters, it takes only --pool");
  if (update.task) rule.task = update.task;
  rule.project = update.project.value_or(rule.project);
  rule.pool = update.pool.value_or(rule.pool);
  rule.everyone = update.all.value_or(rule.everyone);
  rule.duration = update.duration.value_or(rule.duration);
  rule.format = update.format.value_or(rule.format);
  if (!update.status.empty()) rule.statuses = update.status;
  if (rule.trigger == Trigger::Status && rule.statuses.empty())
    rule.statuses = {Status::Succeeded, Status::Failed, Status::Error, Status::Stopped};
  refuse_if(rule.trigger == Trigger::Wait && rule.duration <= Duration{},
            "--on wait needs --for, such as --for 1h");
  update_metric(rule, update);
}

AlertView view_of(const AlertRule& rule, std::uint32_t firing) {
  AlertView view{.name = rule.name,
                 .on = rule.trigger,
                 .condition = condition_of(rule),
                 .task = rule.task,
                 .project = if_any(rule.project),
                 .pool = if_any(rule.pool.value),
                 .all = rule.everyone,
                 .status = rule.statuses,
                 .duration = rule.duration,
                 .webhook_host = if_any(rule.webhook_host),
                 .format = rule.format,
                 .created_at = rule.created_at,
                 .firing = firing};
  if (rule.trigger != Trigger::Metric) return view;
  view.metric = rule.metric;
  view.nan = rule.breach == Breach::NotFinite;
  if (!view.nan) (rule.breach == Breach::Above ? view.above : view.below) = Measure{rule.threshold};
  return view;
}

std::string payload_of(const Notice& notice, WebhookFormat format, const std::string& cluster) {
  if (format == WebhookFormat::Slack) {
    const std::string words = text("[{}] {} on {}: {}", notice.firing ? "Firing" : "Cleared", notice.alert,
                                   cluster, notice.message);
    return to_json(Value::map({{"text", Value::of(for_slack(words))}, {"mrkdwn", Value::boolean(false)}}));
  }
  Value body = to_value(notice);
  body.erase("delivery");
  body.erase("problem");
  body.set("cluster", Value::of(cluster));
  return to_json(body);
}

}  // namespace troupe
