#include "tools/service/service.hpp"

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/tls/tokens.hpp"

namespace troupe {

Principal principal_named(const Service& service, const UserName& user) {
  return principal_of(user, service.household, *service.system->config());
}

Principal holder_of(const Service& service, const std::string& token) {
  // Digests are compared, so the time that it takes tells nothing of the secret.
  const std::string digest = fingerprint(token);
  if (digest == fingerprint(service.host_token)) return principal_named(service, service.household.host);
  auto stored = read_token(*service.store->snapshot(), read_user_token(token).id);
  if (stored && (stored->kind != TokenKind::User || stored->digest != digest)) stored.reset();
  must(check_token(stored, service.clock->now()));
  const Token valid = stored.value_or(Token{});
  Principal who = principal_named(service, valid.user);
  who.until = valid.expires_at;
  return who;
}

std::optional<TaskState> named_task(const Snapshot& snapshot, const UserName& user, const std::string& name) {
  const TaskReader reader(snapshot);
  if (const auto id = parse_integer(name)) return reader.state({static_cast<std::uint64_t>(*id)});
  std::optional<TaskState> state;
  if (name.find('\0') != std::string::npos) return state;
  scan_index(snapshot, Index::Name, {user.value, name}, true, [&](TaskId latest) {
    state = reader.state(latest);
    return false;
  });
  return state;
}

bool may_still_read(const Service& service, const Principal& who, const std::string& task) {
  const auto snapshot = service.store->snapshot();
  const auto state = named_task(*snapshot, who.user, task);
  return !state || state->owner == who.user ||
         may_read(who, audience_of(*state, *TaskReader(*snapshot).plan(*state)));
}

TaskState find_task(const Snapshot& snapshot, const Call& call) {
  const auto state = named_task(snapshot, call.who.user, call.subject);
  const Audience audience = state ? audience_of(*state, *TaskReader(snapshot).plan(*state)) : Audience{};
  // One who may not see a task does not learn that it exists.
  if (!state || !authorize(call.who, Action::ReadTask, audience)) {
    throw Failure(Fault::NotFound,
                  text("there is no task {}; `troupe ls` lists yours",
                       parse_integer(call.subject) ? call.subject : "named " + in_quotes(call.subject)));
  }
  must(authorize(call.who, call.action, audience));
  return *state;
}

std::unique_ptr<Snapshot> TaskWatch::fresh_snapshot() {
  if (watching_->exchange(true)) return nullptr;
  service_.system->watch(task_, watching_,
                         Reply<>([weak = std::weak_ptr(watching_), wake = wake_](const Result<>& /*either*/) {
                           if (const auto watching = weak.lock()) *watching = false;
                           wake();
                         }));
  return service_.store->snapshot();
}

std::string server_event(const Value& data) { return "data: " + to_json(data) + "\n\n"; }

Reply<> answer_with(Answer answer, const Reply<Answer>& done) {
  return Reply<>([answer = std::move(answer), done](const Result<>& result) {
    done(result.map([&] { return answer; }));
  });
}

}  // namespace troupe
