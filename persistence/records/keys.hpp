#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/model/identity.hpp"
#include "runtime/model/ids.hpp"

// Where each record lives. Numbers are eight bytes, big-endian, so that keys sort as their numbers do.
namespace troupe::keys {

inline std::string number(std::uint64_t value) {
  std::string bytes(8, '\0');
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, value >>= 8U) {
    *byte = static_cast<char>(value & 0xFFU);
  }
  return bytes;
}

inline std::string moment(Time time) {
  return number(static_cast<std::uint64_t>(std::max(time, Time{}).time_since_epoch().count()));
}

inline std::uint64_t last_number(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(bytes.size() - 8)) {
    value = (value << 8U) | static_cast<unsigned char>(byte);
  }
  return value;
}

inline constexpr const char* format = "meta/format";        // A number.
inline constexpr const char* epoch = "meta/epoch";          // A number.
inline constexpr const char* last_task = "meta/last-task";  // A number; it outlives the task.
inline constexpr const char* config = "meta/config";
inline constexpr const char* node_rules = "meta/node-rules";
inline constexpr const char* team_rules = "meta/team-rules";
inline constexpr const char* suspicions = "meta/suspicions";
inline constexpr const char* logs_expired = "meta/logs-expired";  // A time, as a number.
inline constexpr const char* tokens = "token/";
inline constexpr const char* members = "member/";
inline constexpr const char* nodes = "node/";
inline constexpr const char* secrets = "secret/";
inline constexpr const char* audit = "audit/";     // A time and a serial follow.
inline constexpr const char* columns = "column/";  // A column's byte and a block's number follow.
inline constexpr const char* unfiled =
    "unfiled/";  // Finished and deleted tasks that the columns do not reflect yet.
inline constexpr const char* has_columns = "meta/has-columns";
inline constexpr const char* states = "task/";
inline constexpr const char* indexes = "index/";
inline constexpr const char* removals = "removal/";  // Deleted tasks whose logs may still be there.
inline constexpr const char* series = "series/";     // A tier's byte, a segment, a subject and a time follow.
inline constexpr const char* series_state = "meta/series";
inline constexpr const char* accounts = "account/";  // When a task finished, and its id, follow.
inline constexpr const char* has_accounts = "meta/has-accounts";
inline constexpr const char* alert_rules = "alert-rule/";      // An owner and a name follow.
inline constexpr const char* alert_watches = "alert-watch/";   // A task's id or a node's name follows.
inline constexpr const char* alert_notices = "alert-notice/";  // A serial follows.
inline constexpr const char* alert_posts = "alert-post/";  // Undelivered: a rule's id and a serial follow.
inline constexpr const char* alert_state = "meta/alerts";

inline std::string node(const NodeName& name) { return nodes + name.value; }
inline std::string token(const TokenId& id) { return tokens + id.value; }
inline std::string member(const NodeName& name) { return members + name.value; }
inline std::string volume(const std::string& name) { return "volume/" + name; }
inline std::string asset(std::string_view kind, const std::string& name) {
  return std::string(kind) + "/" + name;
}  // A dataset or a model.
inline std::string secret(const UserName& owner, const std::string& name) {
  return secrets + owner.value + '\0' + name;
}
inline std::string plan(const PlanDigest& digest) { return "plan/" + digest.value; }
inline std::string state(TaskId task) { return states + number(task.value); }
inline std::string unfiled_task(TaskId task) { return unfiled + number(task.value); }
inline std::string removal(TaskId task) { return removals + number(task.value); }

// Prefixes; the attempt's, replica's or event's number follows.
inline std::string attempts(TaskId task) { return "attempt/" + number(task.value); }
inline std::string replicas(TaskId task) { return "replica/" + number(task.value); }
inline std::string replicas(TaskId task, AttemptNumber attempt) {
  return replicas(task) + number(attempt.value);
}
inline std::string events(TaskId task) { return "event/" + number(task.value); }
inline std::string notices(TaskId task) { return "notice/" + number(task.value); }

}  // namespace troupe::keys
