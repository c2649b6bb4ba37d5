#include "tools/service/audit.hpp"

#include "persistence/records/audit.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/cursors.hpp"

namespace troupe {
namespace {

bool is_refusal(Fault fault) { return fault <= Fault::Conflict || fault == Fault::Busy; }

Answer search_audit(const Snapshot& snapshot, const AuditQuery& query, const std::string& before,
                    Time since) {
  // A rare match must not hold up other lists, so a page may end early, and even be empty.
  constexpr std::size_t most_read = 100'000;
  Answer answer{.json = Value::list()};
  std::size_t read = 0;
  std::string last;
  scan_audit(snapshot, before, place_of(since), [&](const AuditEntry& entry) {
    const bool wanted = query.matches(entry);
    if (++read > most_read || (wanted && answer.json.items.size() == query.limit)) {
      answer.next_cursor = write_cursor("audit", last);
      return false;
    }
    if (wanted) answer.json.items.push_back(to_value(entry));
    last = place_of(entry);
    return true;
  });
  return answer;
}

}  // namespace

AuditEntry entry_for(Service& service, const UserName& user, const std::string& origin,
                     std::string_view action, std::string_view subject) {
  // Someone may give a token where its id belongs.
  const bool secret = subject.starts_with("troupe_") || subject.starts_with("troupe-join.");
  return {.time = service.clock->now(),
          .serial = ++service.audit_serial,
          .user = user,
          .origin = origin,
          .action = std::string(action),
          .subject = secret ? "troupe…" : printable(subject.substr(0, 256))};
}

void record(Service& service, const Trail& trail) {
  if (trail) service.system->record(*trail, {});
}

void record_refusal(Service& service, AuditEntry entry, const Error& error,
                    const std::function<void()>& then) {
  const auto admitted = [&] {
    const std::scoped_lock lock(service.allowances.mutex);
    // A flood says the same many times over, and must not fill the disk.
    const std::string caller = entry.user.value.empty() ? entry.origin : entry.user.value;
    return error.fault == Fault::Busy
               ? service.allowances.refusals.admit("/" + caller, 0.1, 10, service.clock->uptime())
               : service.allowances.refusals.admit(caller, 1, 1000, service.clock->uptime());
  };
  if (!is_refusal(error.fault) || !admitted()) {
    then();
    return;
  }
  entry.result = name_of(error.fault);
  // A message about bad input may quote it.
  entry.message =
      error.fault == Fault::Invalid && entry.details.empty() ? "" : printable(error.message.substr(0, 1024));
  service.system->record(entry, Reply<>([then](const Result<>& /*either*/) { then(); }));
}

void list_audit(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<AuditQuery>(call.query);
  const Time since = std::max(query.since.value_or(Time{}),
                              service.clock->now() - service.system->config()->audit_retention);
  const std::string before =
      query.cursor ? read_cursor("audit", *query.cursor, 16) : place_of(query.until.value_or(Time::max()));
  service.search([store = service.store, query, before, since, done] {
    done(guarded([&] { return search_audit(*store->snapshot(), query, before, since); }));
  });
}

void sweep_audit(Service& service) {
  constexpr std::size_t most = 10'000;
  const auto more = std::make_shared<bool>(false);
  const Time before = service.clock->now() - service.system->config()->audit_retention;
  const auto decide = [more, before](const Snapshot& snapshot) {
    Batch batch = expire_audit(snapshot, before, most);
    *more = batch.size() == most;
    return batch;
  };
  service.system->amend_catalog(decide, Reply<>([&service, more](const Result<>& deleted) {
                                  if (deleted && *more) sweep_audit(service);
                                }));
}

}  // namespace troupe
