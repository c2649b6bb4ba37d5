#include "runtime/formats/cluster_file.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/formats/task_file.hpp"
#include "runtime/views/admin_view.hpp"
#include "runtime/views/alert_view.hpp"
#include "runtime/views/bisect_view.hpp"
#include "runtime/views/catalog_view.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/report_view.hpp"
#include "runtime/views/rule_view.hpp"
#include "runtime/views/session_queries.hpp"
#include "runtime/views/team_view.hpp"
#include "runtime/views/top_view.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace troupe {
namespace {

template <class... Types>
void read_as(const Value& body) {
  (accepted(guarded([&] { return to_value(from_value<Types>(body)); })), ...);
}

}  // namespace

// A query becomes a document too, and is read in the same way.
void fuzz(std::string_view input) {
  const auto body = parse_json(input, "request");
  if (!accepted(body)) return;
  const std::string written = to_json(*body);
  require(is_utf8(written), "JSON is written in UTF-8", written);
  const Value again = expected(parse_json(written, "again"), "what is written can be parsed", written);
  require(to_json(again) == written, "JSON is written as it was read", written);

  accepted(read_task(*body, {.folder = "/home/ana", .home = "/home/ana"}));
  accepted(read_cluster(*body));
  accepted(guarded([&] { return read_bisect(*body); }));
  read_as<TaskBatch, TaskUpdate, NodePolicy, ReservationRequest>(*body);
  read_as<Volume, AssetRequest, SecretRequest, UploadQuery>(*body);
  read_as<Revision, ProjectUpdate, LabelRule, TokenRequest, AuditQuery, LiveQuery, MetricsQuery,
          ResourceQuery, AlertRequest, ModelRegistration, NodeChange, Question>(*body);
  read_as<ListQuery, LogsQuery, ResubmitQuery, ExecQuery, ForwardQuery>(*body);
}

}  // namespace troupe
