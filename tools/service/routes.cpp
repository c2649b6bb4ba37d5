#include "tools/service/routes.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/paging.hpp"

namespace troupe {

namespace {

// Commands, variables and files may hold secrets, and only those need a large body.
bool is_confidential(const Route& route) {
  return !route.action || route.action == Action::KeepSecrets || route.action == Action::EnterTask ||
         route.largest_body > one_mebibyte;
}

// Whether there is such a task. Its name is kept, since the entry may outlive it.
bool name_task(AuditEntry& entry, const Service& service, const std::string& subject) {
  const auto state = guarded([&] {
                       return named_task(*service.store->snapshot(), entry.user, subject);
                     }).value_or(std::nullopt);
  if (!state) return false;
  entry.subject = printable(text("{} of {}", state->settings.name, state->owner));
  entry.tasks = {state->id};
  return true;
}

void describe_change(AuditEntry& entry, const Route& route, const Call& call) {
  if (const Value* name = call.body.find("name");
      name != nullptr && entry.subject.empty() && check_identifier(name->text)) {
    entry.subject = name->text;
  }
  if (is_confidential(route)) return;
  const Value& asked = call.body.items.empty() ? call.query : call.body;
  if (!asked.items.empty()) entry.details = printable(to_json(asked).substr(0, 4096));
}

// Of reads, only those are recorded that the caller had no right to.
Reply<Answer> audited_read(Service& service, const Route& route, const Call& call,
                           const Reply<Answer>& done) {
  return Reply<Answer>([&service, &route, user = call.who.user, origin = call.origin, subject = call.subject,
                        done](Result<Answer> answer) {
    const Fault fault = answer ? Fault::Internal : answer.error().fault;
    if (fault != Fault::Forbidden && (fault != Fault::NotFound || !route.is_about_task())) {
      done(std::move(answer));
      return;
    }
    AuditEntry entry = entry_for(service, user, origin, route.id, subject);
    const auto hidden = [&] {
      return guarded([&] { return !may_still_read(service, principal_named(service, user), subject); })
          .value_or(false);
    };
    if (route.is_about_task()) name_task(entry, service, subject);
    (fault == Fault::Forbidden || hidden() ? audited(service, entry, done) : done)(std::move(answer));
  });
}

const std::vector<std::pair<Strings, const Route*>>& patterns() {
  static const auto all = [] {
    std::vector<std::pair<Strings, const Route*>> each;
    for (const Route& route : routes()) each.emplace_back(split(route.path.substr(1), '/'), &route);
    return each;
  }();
  return all;
}

}  // namespace

Result<const Route*> find_route(std::string_view method, const Strings& path, Call& call) {
  Strings allowed;
  for (const auto& [pattern, found] : patterns()) {
    const Route& route = *found;
    const auto fits = [](const std::string& expected, const std::string& given) {
      return expected.starts_with('{') || expected == given;
    };
    if (!std::ranges::equal(pattern, path, fits)) continue;
    if (route.method != method) {
      allowed.emplace_back(route.method);
      continue;
    }
    for (std::size_t part = 0; part < path.size(); ++part) {
      if (pattern[part].starts_with('{')) call.subject = path[part];
    }
    call.action = route.action.value_or(Action::ReadCluster);
    return &route;
  }
  if (!allowed.empty()) return failure(Fault::WrongMethod, "this path takes " + join(allowed, " or "));
  return failure(Fault::NotFound, "there is no such path; /api/v1/openapi.json describes the API");
}

void dispatch(Service& service, const Route& route, Call call, std::string_view body,
              const Reply<Answer>& done) {
  auto handled = guarded([&] {
    must(authorize(call.who, call.action));
    if (route.body != nullptr) {
      call.body =
          must(parse_json(body, "request", {.bytes = static_cast<std::size_t>(route.largest_body.value)}));
    }
    if (route.takes_bytes()) call.body = Value::of(body);
  });
  if (route.changes()) {
    AuditEntry& entry =
        call.trail.emplace(entry_for(service, call.who.user, call.origin, route.id, call.subject));
    if (route.is_about_task()) name_task(entry, service, call.subject);
    describe_change(entry, route, call);
  }
  const Reply<Answer> reply =
      call.trail ? audited(service, *call.trail, done) : audited_read(service, route, call, done);
  if (handled) {
    handled = guarded([&] {
      const Reply<Answer> page = route.page_by.empty() ? reply : paging(route, call.query, reply);
      route.handler(service, call, page);
    });
  }
  if (!handled) reply(failure(handled.error()));
}

}  // namespace troupe
