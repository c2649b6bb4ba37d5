#pragma once

#include "actors/controller/controller.hpp"
#include "runtime/model/vitals.hpp"

namespace troupe {

// The actors that measure and alert, and the messages that each accepts. Nothing waits for any of them.

struct Datum;
struct Census;

// Metrics

struct Measured {
  std::shared_ptr<std::vector<Datum>> data;
};

using MetricsActor = Accepts<Measured, Tick, Loaded<Batch>, Written>;
inline Address<MetricsActor> metrics_address() { return {"metrics"}; }

// Surveyor

struct Serving {
  TaskId task;
  std::uint32_t ready = 0;
  std::uint32_t restarts = 0;
  bool ended = false;
};
struct Counted {
  PoolName pool;
  std::shared_ptr<const Census> census;
};

using SurveyorActor = Accepts<Serving, Counted, Tick>;
inline Address<SurveyorActor> surveyor_address() { return {"surveyor"}; }

// Alerts

// These tasks have new usage, or this node a new record.
struct Stirred {
  std::vector<TaskId> tasks;
  std::optional<NodeName> node;
};

using AlertsActor = Accepts<Amend, Committed, Stirred, Tick, Retry, Loaded<Batch>, Written>;
inline Address<AlertsActor> alerts_address() { return {"alerts"}; }

// Courier

struct Posted {
  std::uint64_t rule = 0;
  Result<> result;
};

// A Tick has it look for notices to deliver.
using CourierActor = Accepts<Tick, Posted, Reconfigured, Loaded<Batch>, Written>;
inline Address<CourierActor> courier_address() { return {"courier"}; }

void start_metrics(Directory& directory, const Controller* controller);
void start_surveyor(Directory& directory, const Controller* controller);
void start_alerts(Directory& directory, const Controller* controller);
void start_courier(Directory& directory, const Controller* controller);

// Passes on what is new in a node's report, from any thread.
void take_usage(Directory& directory, const Controller& controller, const NodeName& node, UsageReport report);

}  // namespace troupe
