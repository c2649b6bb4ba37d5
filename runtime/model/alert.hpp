#pragma once

#include "runtime/model/metrics.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// schemas/alerts.capnp has the twins of these enums, and docs/alerts.md is the manual.

using AlertId = Strong<struct AlertTag, std::uint64_t>;
using NoticeId = Strong<struct NoticeTag, std::uint64_t>;

enum class Trigger : std::uint8_t { Status, Stall, Preemption, Wait, Metric, Node };
constexpr auto names(Trigger /*tag*/) {
  return name_list("status", "stall", "preemption", "wait", "metric", "node");
}

enum class Breach : std::uint8_t { Above, Below, NotFinite };
constexpr auto names(Breach /*tag*/) { return name_list("above", "below", "nan"); }

enum class WebhookFormat : std::uint8_t { Plain, Slack };
constexpr auto names(WebhookFormat /*tag*/) { return name_list("plain", "slack"); }

enum class Delivery : std::uint8_t { None, Pending, Delivered, Failed };
constexpr auto names(Delivery /*tag*/) { return name_list("none", "pending", "delivered", "failed"); }

struct AlertRule {
  AlertId id;
  UserName owner;
  std::string name;
  Time created_at;
  Trigger trigger = Trigger::Status;
  std::optional<TaskId> task;
  std::string project;
  PoolName pool;
  bool everyone = false;  // All tasks that its owner may see, and not only their own.
  std::vector<Status> statuses;
  Metric metric{};
  Breach breach = Breach::Above;
  double threshold = 0;
  Duration duration{};
  std::string webhook;  // Its URL, sealed.
  std::string webhook_host;
  WebhookFormat format = WebhookFormat::Plain;

  friend bool operator==(const AlertRule&, const AlertRule&) = default;
};

// One rule's view of one task or node.
struct AlertWatch {
  AlertId rule;
  bool firing = false;
  std::uint32_t episodes = 0;
  std::optional<Time> since;  // From when its metric has been past the threshold.

  friend bool operator==(const AlertWatch&, const AlertWatch&) = default;
};

using AlertWatches = std::vector<AlertWatch>;

// That an alert has fired or cleared.
struct Notice {
  NoticeId id;
  Time time;
  UserName owner;
  std::string alert;
  Trigger trigger = Trigger::Status;
  bool firing = false;
  std::optional<TaskId> task;
  std::optional<NodeName> node;
  std::string message;
  Delivery delivery = Delivery::None;
  std::string problem;  // Of the last try to deliver it.

  friend bool operator==(const Notice&, const Notice&) = default;
};

struct AlertState {
  AlertId last_rule;
  NoticeId last_notice;
  TaskId last_task;  // Every task up to this one has been looked at.

  friend bool operator==(const AlertState&, const AlertState&) = default;
};

}  // namespace troupe
