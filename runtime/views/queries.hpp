#pragma once

#include "runtime/formats/task_request.hpp"
#include "runtime/model/search.hpp"
#include "runtime/model/status.hpp"

// What the API takes besides a task, and the lines of a log.
namespace troupe {

struct ListQuery : TaskFilter {
  bool shared = false;
  bool all = false;
  std::uint32_t limit = 50;
  std::optional<std::string> cursor;
  std::optional<bool> actions;
  std::optional<std::string> array;
};

struct StopQuery {
  bool force = false;
};

struct ResubmitQuery {
  bool debug = false;
  bool force = false;
  std::optional<Duration> time_limit;
};

struct TaskUpdate {
  std::optional<Priority> priority;
  std::optional<Duration> time_limit;
};

struct EventsQuery {
  std::optional<ReplicaIndex> replica;
};

struct LogsQuery {
  std::optional<ReplicaIndex> replica;
  std::optional<AttemptNumber> attempt;
  bool system = false;
  std::optional<std::string> grep;
  std::optional<std::uint64_t> tail;
  bool timestamps = false;
  bool follow = false;
  bool all_attempts = false;
  std::optional<std::string> pattern;
  bool ignore_case = false;
  std::optional<std::uint32_t> around;
  std::optional<Time> since;
  std::optional<Time> until;
  std::optional<bool> mark_breaks;
};

// Describes the body of a batch. Each of its tasks is read as a document of its own.
struct TaskBatch {
  std::vector<TaskRequest> tasks;
};

struct LogLine {
  Time time;
  std::optional<ReplicaIndex> replica;
  std::string text;
  std::optional<AttemptNumber> attempt;
  std::optional<TaskId> task;
};

const Fields& table(const ListQuery* type);
const Fields& table(const StopQuery* type);
const Fields& table(const TaskUpdate* type);
const Fields& table(const ResubmitQuery* type);
const Fields& table(const EventsQuery* type);
const Fields& table(const LogsQuery* type);
const Fields& table(const TaskBatch* type);
const Fields& table(const LogLine* type);

}  // namespace troupe
