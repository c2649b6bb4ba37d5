#pragma once

#include <optional>
#include <span>

#include "tools/service/service.hpp"

namespace troupe {

using SchemaOf = Value (*)(Schemas&);

// One row of the table that drives both dispatch and the OpenAPI description.
struct Route {
  std::string_view method;
  std::string_view path;
  std::string_view id;
  std::string_view summary;
  std::optional<Action> action;  // None needs no identity.
  Handler handler = nullptr;
  SchemaOf query = nullptr;
  SchemaOf body = nullptr;
  Bytes largest_body;
  unsigned status = 200;
  std::string_view content_type = "application/json";
  SchemaOf reply = nullptr;  // For server-sent events, of each one's data.

  bool paged = false;        // By its handler.
  std::string_view page_by;  // Or by `dispatch`: the field that tells the items of a whole list apart.

  [[nodiscard]] bool is_about_task() const { return path.find("{task}") != std::string_view::npos; }
  [[nodiscard]] bool takes_bytes() const { return body == nullptr && largest_body; }
  [[nodiscard]] bool is_websocket() const { return status == 101; }
  [[nodiscard]] bool changes() const { return method != "GET" || is_websocket(); }
};

// Of route_table.cpp.
std::span<const Route> routes();
// Those of them that are about pools, node policies and reservations.
std::span<const Route> pool_routes();

// And about volumes, datasets, models, secrets and uploads.
std::span<const Route> catalog_routes();

// And about projects, label rules, tokens and the audit log.
std::span<const Route> team_routes();

// And about what `troupe admin` does to nodes, actors and the store.
std::span<const Route> admin_routes();
// And about metrics, reports and alerts.
std::span<const Route> monitoring_routes();
// And about the console's cookie.
std::span<const Route> sign_in_routes();

// Finds the route for a decoded path, and fills in the call's task and action.
Result<const Route*> find_route(std::string_view method, const Strings& path, Call& call);

// Authorizes the call, parses its body, runs its handler, and sees to the audit log.
void dispatch(Service& service, const Route& route, Call call, std::string_view body,
              const Reply<Answer>& done);

}  // namespace troupe
