#pragma once

#include "runtime/model/alert.hpp"
#include "runtime/scheduling/census.hpp"
#include "runtime/views/metrics_view.hpp"
#include "tools/service/routes.hpp"

namespace troupe {

// metrics.cpp
void get_metrics(Service& service, const Call& call, const Reply<Answer>& done);
MetricsView metrics_of(const Service& service, const Snapshot& snapshot, const TaskState& state,
                       MetricsQuery query);
// Answers with what `work` gives, from the thread of reports.
void reckon(Service& service, const Reply<Answer>& done, std::function<Answer(const Snapshot&)> work);

// top.cpp
void list_live_tasks(Service& service, const Call& call, const Reply<Answer>& done);

// reports.cpp
void report_resources(Service& service, const Call& call, const Reply<Answer>& done);
void report_idle(Service& service, const Call& call, const Reply<Answer>& done);
void report_services(Service& service, const Call& call, const Reply<Answer>& done);
// A pool that is starting is left out. `then` is called from any thread.
void take_census(Service& service, const std::vector<PoolName>& pools,
                 const std::function<void(const std::map<PoolName, Census>&)>& then);

// prometheus.cpp
void get_exposition(Service& service, const Call& call, const Reply<Answer>& done);

// alerts.cpp
void list_alerts(Service& service, const Call& call, const Reply<Answer>& done);
void get_alert(Service& service, const Call& call, const Reply<Answer>& done);
void post_alert(Service& service, const Call& call, const Reply<Answer>& done);
void edit_alert(Service& service, const Call& call, const Reply<Answer>& done);
void delete_alert(Service& service, const Call& call, const Reply<Answer>& done);

// notices.cpp
void list_notices(Service& service, const Call& call, const Reply<Answer>& done);
void follow_notices(Service& service, const Call& call, const Reply<Answer>& done);

}  // namespace troupe
