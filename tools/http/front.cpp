#include "tools/http/front.hpp"

#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/logging/log.hpp"

namespace troupe {

Front::Front(Service& served, kj::AsyncIoContext& loop)
    : service(served), io(loop), timer(loop.provider->getTimer()) {
  kj::HttpHeaderTable::Builder builder;
  authorization = builder.add("Authorization");
  idempotency_key = builder.add("Idempotency-Key");
  accept_encoding = builder.add("Accept-Encoding");
  cookie = builder.add("Cookie");
  origin = builder.add("Origin");
  fetch_site = builder.add("Sec-Fetch-Site");
  headers = builder.build();
}

// Whoever runs the controller can always get at it.
void Front::count_request(const Principal& who) {
  const double rate = service.system->config()->request_rate;
  if (who.superuser || requests.admit(who.user.value, rate, 4 * rate, service.clock->uptime())) return;
  throw Failure(Fault::Busy, text("{} is over the limit of {} requests a second; slow down, or ask an "
                                  "administrator to raise request_rate",
                                  who.user, rate));
}

// Mailboxes have no bound of their own, and what waits in them delays heartbeats.
void Front::check_intake() const {
  constexpr std::size_t most_unexamined = 2000;
  if (service.system->unexamined_tasks() < most_unexamined) return;
  throw Failure(Fault::Busy,
                "tasks are arriving faster than the controller can take them in, so nothing was submitted; "
                "try again in a moment");
}

Lifetime Front::body_room(const UserName& user, std::size_t bytes) {
  constexpr std::size_t most_of_one = std::size_t{128} << 20U;
  if (body_bytes_of[user] + bytes > most_of_one || body_bytes + bytes > 4 * most_of_one) {
    throw Failure(Fault::Busy, "too many large requests are under way; try again in a moment");
  }
  body_bytes += bytes;
  body_bytes_of[user] += bytes;
  return on_drop([this, user, bytes] {
    body_bytes -= bytes;
    body_bytes_of[user] -= bytes;
  });
}

void Front::count_failed_login(const std::string& address) {
  if (logins.admit(address, 1, 20, service.clock->uptime())) return;
  throw Failure(Fault::Busy,
                "too many tokens from this address were refused; wait a moment, and use a valid one");
}

Lifetime Front::stream_seat(const Principal& who) {
  constexpr long most_streams = 512;
  const Lifetime& seats = streams.try_emplace(who.user, std::make_shared<bool>()).first->second;
  if (seats.use_count() <= most_streams) return seats;
  throw Failure(Fault::Busy, text("{} is at the limit of {} open streams and sessions; close some", who.user,
                                  most_streams));
}

kj::HttpHeaders Front::headers_for(std::string_view content_type, const char* caching) const {
  kj::HttpHeaders result(*headers);
  result.set(kj::HttpHeaderId::CONTENT_TYPE, kj::str(std::string(content_type).c_str()));
  result.add("X-Content-Type-Options", "nosniff");
  result.add("Cache-Control", caching);
  return result;
}

kj::Promise<void> Front::send_problem(const Error& error, kj::HttpService::Response& response,
                                      Duration retry_after) const {
  if (error.fault == Fault::Internal) log_warning("a request failed: " + error.message);
  const Problem problem = problem_of(error);
  kj::HttpHeaders sent = headers_for("application/problem+json");
  if (error.fault == Fault::Unauthenticated) sent.add("WWW-Authenticate", "Bearer");
  if (error.fault == Fault::Unavailable) sent.add("Retry-After", "1");
  if (error.fault == Fault::Busy) sent.add("Retry-After", kj::str(retry_after / 1s));
  return send_json(response, problem.status, problem.title.c_str(), sent, to_value(problem));
}

kj::Promise<void> write_bytes(kj::AsyncOutputStream& output, std::string bytes) {
  if (bytes.empty()) return kj::READY_NOW;
  auto owned = kj::heap<std::string>(std::move(bytes));
  return output.write(owned->data(), owned->size()).attach(kj::mv(owned));
}

kj::Promise<void> send_json(kj::HttpService::Response& response, unsigned status, const char* title,
                            const kj::HttpHeaders& headers, const Value& json) {
  std::string body = to_json(json) + "\n";
  auto output = response.send(status, title, headers, body.size());
  return write_bytes(*output, std::move(body)).attach(kj::mv(output));
}

}  // namespace troupe
