#pragma once

#include "runtime/model/alert.hpp"
#include "runtime/views/metrics_view.hpp"

namespace troupe {

// What is left out stays as it is.
struct AlertUpdate {
  std::optional<TaskId> task;
  std::optional<std::string> project;
  std::optional<PoolName> pool;
  std::optional<bool> all;
  std::vector<Status> status;
  std::optional<Metric> metric;
  std::optional<std::string> above;
  std::optional<std::string> below;
  bool nan = false;
  std::optional<Duration> duration;
  std::optional<std::string> webhook;
  std::optional<WebhookFormat> format;
};

struct AlertRequest : AlertUpdate {
  std::string name;
  Trigger on = Trigger::Status;
};

struct AlertView {
  std::string name;
  Trigger on = Trigger::Status;
  std::string condition;
  std::optional<TaskId> task;
  std::optional<std::string> project;
  std::optional<std::string> pool;
  bool all = false;
  std::vector<Status> status;
  std::optional<Metric> metric;
  std::optional<Measure> above;
  std::optional<Measure> below;
  bool nan = false;
  Duration duration{};
  std::optional<std::string> webhook_host;
  WebhookFormat format = WebhookFormat::Plain;
  Time created_at;
  std::uint32_t firing = 0;
};

struct NoticeQuery {
  std::optional<std::string> alert;
  std::optional<TaskId> task;
  std::uint32_t limit = 50;
  std::optional<std::string> cursor;
};

struct NoticeStreamQuery {
  std::optional<std::string> alert;
  std::optional<TaskId> task;
  std::optional<NoticeId> after;
};

const Fields& table(const AlertUpdate* type);
const Fields& table(const AlertRequest* type);
const Fields& table(const AlertView* type);
const Fields& table(const NoticeQuery* type);
const Fields& table(const NoticeStreamQuery* type);
const Fields& table(const Notice* type);

// All but its webhook. It throws Failure unless the rule then makes sense.
void update_rule(AlertRule& rule, const AlertUpdate& update);

AlertView view_of(const AlertRule& rule, std::uint32_t firing);

// The body of a post to a webhook.
std::string payload_of(const Notice& notice, WebhookFormat format, const std::string& cluster);

}  // namespace troupe
