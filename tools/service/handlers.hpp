#pragma once

#include "runtime/views/task_view.hpp"
#include "tools/service/service.hpp"

namespace troupe {

struct DependencyRequest;
struct TaskFile;

// cluster.cpp
void get_health(Service& service, const Call& call, const Reply<Answer>& done);
void get_status(Service& service, const Call& call, const Reply<Answer>& done);
void list_nodes(Service& service, const Call& call, const Reply<Answer>& done);
void apply_config(Service& service, const Call& call, const Reply<Answer>& done);
void shut_down(Service& service, const Call& call, const Reply<Answer>& done);

// bisect.cpp
void bisect_nodes(Service& service, const Call& call, const Reply<Answer>& done);

// submissions.cpp
void submit_task(Service& service, const Call& call, const Reply<Answer>& done);
void submit_batch(Service& service, const Call& call, const Reply<Answer>& done);

struct Submission {
  UserName owner;
  std::string key;
  std::vector<ResolvedTask> tasks;
  bool as_list = false;  // Else the answer is the first alone.
  Trail trail;
};
void store_tasks(Service& service, Submission submission, const Reply<Answer>& done);
// Checked against all that the caller is allowed. A clone may have its original's upload.
ResolvedTask resolve_task(Service& service, const Principal& who, const Value& document,
                          const std::string& known_upload = "",
                          const std::vector<ResolvedTask>& earlier = {});
// With a repeat of the call's idempotency key, what `resolve` throws does not count.
void submit_resolved(Service& service, const Call& call,
                     const std::function<std::vector<ResolvedTask>()>& resolve, bool as_list,
                     const Reply<Answer>& done);
// Whether it has joined, or the cluster file describes it.
bool knows_node(Service& service, const NodeName& node);
// Throws if the caller may not submit to it.
void check_project(const Principal& who, const std::string& project, const ClusterConfig& config);

// successions.cpp
// `earlier` are the tasks before it in its submission.
std::vector<Prerequisite> prerequisites_of(Service& service, const Principal& who, const TaskFile& file,
                                           const std::vector<ResolvedTask>& earlier);
std::vector<MemberView> members_of(const Snapshot& snapshot, const TaskState& array);
std::vector<TaskState> member_states(const Snapshot& snapshot, const TaskState& array);
// Throws if it is an array, for what only makes sense of a task that runs.
void refuse_array(const TaskState& state);
// The dependencies that a live task still waits for, as a task file has them.
std::vector<DependencyRequest> open_dependencies(const Snapshot& snapshot, const TaskState& state);

// resubmissions.cpp
void resubmit_task(Service& service, const Call& call, const Reply<Answer>& done);
// Those that the user may see.
std::vector<RelativeView> relatives_of(const Snapshot& snapshot, const TaskState& state,
                                       const Principal& who);

// clones.cpp
void get_clone(Service& service, const Call& call, const Reply<Answer>& done);
void clone_task(Service& service, const Call& call, const Reply<Answer>& done);

// models.cpp
void register_model(Service& service, const Call& call, const Reply<Answer>& done);

// lists.cpp
void list_tasks(Service& service, const Call& call, const Reply<Answer>& done);
void list_task_rows(Service& service, const Call& call, const Reply<Answer>& done);
void report_tasks(Service& service, const Call& call, const Reply<Answer>& done);

// pools.cpp
void list_pools(Service& service, const Call& call, const Reply<Answer>& done);
void get_capacity(Service& service, const Call& call, const Reply<Answer>& done);
void explain_task(Service& service, const Call& call, const Reply<Answer>& done);

// policies.cpp
void list_policies(Service& service, const Call& call, const Reply<Answer>& done);
void get_policy(Service& service, const Call& call, const Reply<Answer>& done);
void post_policy(Service& service, const Call& call, const Reply<Answer>& done);
void edit_policy(Service& service, const Call& call, const Reply<Answer>& done);
void delete_policy(Service& service, const Call& call, const Reply<Answer>& done);

// reservations.cpp
void list_reservations(Service& service, const Call& call, const Reply<Answer>& done);
void post_reservation(Service& service, const Call& call, const Reply<Answer>& done);
void delete_reservation(Service& service, const Call& call, const Reply<Answer>& done);
// Throws if so long a time limit would run the task into a reservation that it was placed ahead of.
void check_extension(Service& service, const Task& task, Duration time_limit);
// Throws if one of the nodes is unknown.
void check_nodes(Service& service, const Strings& nodes);

// tasks.cpp
void revise_task(Service& service, const Call& call, const Reply<Answer>& done);
void get_task(Service& service, const Call& call, const Reply<Answer>& done);
void watch_task(Service& service, const Call& call, const Reply<Answer>& done);
void update_task(Service& service, const Call& call, const Reply<Answer>& done);
void stop_task(Service& service, const Call& call, const Reply<Answer>& done);
void hold_task(Service& service, const Call& call, const Reply<Answer>& done);
void release_task(Service& service, const Call& call, const Reply<Answer>& done);
void remove_task(Service& service, const Call& call, const Reply<Answer>& done);

// events.cpp
void list_events(Service& service, const Call& call, const Reply<Answer>& done);
void follow_events(Service& service, const Call& call, const Reply<Answer>& done);

// logs.cpp
void get_logs(Service& service, const Call& call, const Reply<Answer>& done);
void get_log_lines(Service& service, const Call& call, const Reply<Answer>& done);

// sessions.cpp
void exec_in_task(Service& service, const Call& call, const Reply<Answer>& done);
void forward_to_task(Service& service, const Call& call, const Reply<Answer>& done);
void tether_task(Service& service, const Call& call, const Reply<Answer>& done);

// openapi.cpp
void get_openapi(Service& service, const Call& call, const Reply<Answer>& done);

// Throws if the task has no such replica.
void check_replica(const TaskState& state, const TaskPlan& plan, const std::optional<ReplicaIndex>& replica);

}  // namespace troupe
