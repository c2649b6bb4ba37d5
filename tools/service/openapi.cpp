#include "runtime/views/team_view.hpp"
#include "tools/service/handlers.hpp"
#include "tools/service/routes.hpp"

namespace troupe {
namespace {

Value content(std::string_view type, Value schema) {
  return Value::map({{type, Value::map({{"schema", std::move(schema)}})}});
}

Value parameter(std::string_view name, std::string_view in, Value schema) {
  Value description = schema.at("description");
  schema.erase("description");
  return Value::map({{"name", Value::of(name)},
                     {"in", Value::of(in)},
                     {"description", description},
                     {"required", Value::boolean(in == "path")},
                     {"schema", schema}});
}

Value described_text(std::string_view description) {
  return Value::map({{"type", Value::of("string")}, {"description", Value::of(description)}});
}

Value parameters_of(const Route& route) {
  Value all = Value::list();
  if (route.is_about_task()) {
    all.items.push_back(parameter(
        "task", "path", described_text("An id, or the name of one's own latest task of that name.")));
  }
  if (route.path.find("{name}") != std::string_view::npos) {
    all.items.push_back(parameter("name", "path", described_text("Its name.")));
  }
  if (route.path.find("{digest}") != std::string_view::npos) {
    all.items.push_back(
        parameter("digest", "path", described_text("The archive's SHA-256, in hexadecimal.")));
  }
  if (route.action == Action::Submit) {
    all.items.push_back(
        parameter("Idempotency-Key", "header",
                  described_text("A repeat with the same key gets the first answer's tasks.")));
  }
  Schemas query;
  if (route.query != nullptr) route.query(query);
  if (!route.page_by.empty()) schema_of<PageQuery>(query);
  for (auto& [name, schema] : query) {
    for (const Value& property : schema.at("properties").items) {
      all.items.push_back(parameter(property.key, "query", property));
    }
  }
  return all;
}

Value operation_of(const Route& route, Schemas& schemas) {
  const auto response = [](std::string_view description, Value body) {
    return Value::map({{"description", Value::of(description)}, {"content", std::move(body)}});
  };
  Value operation = Value::map({{"operationId", Value::of(route.id)},
                                {"summary", Value::of(route.summary)},
                                {"parameters", parameters_of(route)}});
  if (!route.action) operation.set("security", Value::list());
  if (route.body != nullptr) {
    operation.set("requestBody", Value::map({{"required", Value::boolean(true)},
                                             {"content", content("application/json", route.body(schemas))}}));
  }
  if (route.takes_bytes()) {
    operation.set("requestBody",
                  Value::map({{"required", Value::boolean(true)},
                              {"content", content("application/octet-stream", typed("string"))}}));
  }
  Value& responses = operation.at("responses");
  const Value problem = content("application/problem+json", schema_of<Problem>(schemas));
  if (route.is_websocket()) {
    responses.set(
        "101",
        Value::map({{"description",
                     Value::of("Each binary message is one frame, as docs/terminals.md describes.")}}));
    responses.set("400", response("The request is not for a WebSocket, or is not valid.", problem));
  } else {
    responses.set(std::to_string(route.status),
                  response("Done.", content(route.content_type, route.reply(schemas))));
  }
  if (route.paged || !route.page_by.empty()) {
    const Value header =
        Value::map({{"description", Value::of("The next page's `cursor`; the last page has none.")},
                    {"schema", typed("string")}});
    responses.at("200").set("headers", Value::map({{"Next-Cursor", header}}));
  }
  responses.set("default", response("Refused or failed.", problem));
  return operation;
}

}  // namespace

void get_openapi(Service& /*service*/, const Call& /*call*/, const Reply<Answer>& done) {
  Schemas schemas;
  Value paths;
  for (const Route& route : routes()) {
    paths.at(route.path).set(lower(route.method), operation_of(route, schemas));
  }
  const Value bearer = Value::map({{"type", Value::of("http")}, {"scheme", Value::of("bearer")}});
  const Value info = Value::map(
      {{"title", Value::of("Troupe")},
       {"version", Value::of("1")},
       {"description",
        Value::of("On the Unix socket the peer's user is the identity, and no token is needed.")}});
  done(Answer{.json =
                  Value::map({{"openapi", Value::of("3.1.0")},
                              {"info", info},
                              {"security", Value::list({Value::map({{"token", Value::list()}})})},
                              {"paths", paths},
                              {"components", Value::map({{"securitySchemes", Value::map({{"token", bearer}})},
                                                         {"schemas", to_value(schemas)}})}})});
}

}  // namespace troupe
