#include "tools/http/connection.hpp"

#include <kj/compat/url.h>

#include <mutex>

#include "runtime/access/origin.hpp"
#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/rpc/loop.hpp"
#include "runtime/tls/tokens.hpp"
#include "tools/admin/admin_server.hpp"
#include "tools/http/console.hpp"
#include "tools/http/server.hpp"
#include "tools/http/session_relay.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/routes.hpp"
#include "tools/service/sign_in.hpp"

namespace troupe {
namespace {

using Response = kj::HttpService::Response;

struct Pipeline {
  Stream& stream;
  kj::AsyncOutputStream& output;
  Bell& bell;
  kj::Timer& timer;
  std::function<bool()> still_allowed;
};

// Asks for the next piece only when the last is written, so a slow reader holds one piece at most.
kj::Promise<void> pump(const Pipeline& line) {
  std::string piece;
  const Stream::Flow flow = line.stream.next(piece);
  if (!piece.empty() && !line.still_allowed()) return kj::READY_NOW;
  return write_bytes(line.output, std::move(piece)).then([&line, flow]() -> kj::Promise<void> {
    if (flow == Stream::Flow::Done) return kj::READY_NOW;
    // A timer, because only that lets other connections be read in between.
    auto pause = flow == Stream::Flow::Wait ? line.bell.wait() : line.timer.afterDelay(0 * kj::NANOSECONDS);
    return pause.then([&line] { return pump(line); });
  });
}

// A session may be silent for days, so its token is looked at by the clock.
kj::Promise<void> until_refused(const std::function<Principal()>& identify, kj::Timer& timer) {
  return timer.afterDelay(2 * kj::SECONDS).then([&identify, &timer]() -> kj::Promise<void> {
    if (!guarded(identify)) return kj::READY_NOW;
    return until_refused(identify, timer);
  });
}

void check_size(const kj::HttpHeaders& headers) {
  constexpr std::size_t most = 16384;
  std::size_t size = 0;
  headers.forEach([&](kj::StringPtr name, kj::StringPtr value) { size += name.size() + value.size() + 4; });
  if (size > most) throw Failure(Fault::TooLarge, "the request's headers are over the limit of 16Ki");
}

struct Body {
  UserName from;
  std::string bytes;
  std::vector<Lifetime> room;
};

// It grows with what has arrived, so that a length which is only announced takes nothing from others.
kj::Promise<Result<>> read_body(Front& front, kj::AsyncInputStream& input, Body& body, std::size_t most) {
  constexpr std::size_t small = 16384;
  const std::size_t had = body.bytes.size();
  const std::size_t left = std::min<std::size_t>(input.tryGetLength().orDefault(most), most - had) + 1;
  const std::size_t more = std::min(std::max(had, small), left);
  if (had > 0) {
    if (auto taken = guarded([&] { body.room.push_back(front.body_room(body.from, more)); }); !taken)
      return taken;
  }
  body.bytes.resize(had + more);
  return input.tryRead(&body.bytes[had], more, more)
      .then([&front, &input, &body, had, more, most](std::size_t count) -> kj::Promise<Result<>> {
        body.bytes.resize(had + count);
        if (count < more || body.bytes.size() > most) return Result<>{};
        return read_body(front, input, body, most);
      });
}

// A repeated parameter becomes a list.
Value query_of(const kj::Url& url) {
  Value query = Value::map();
  for (const auto& parameter : url.query) {
    const Position position{.source =
                                std::make_shared<const std::string>("parameter " + to_std(parameter.name))};
    Value& entry = query.at(to_std(parameter.name));
    Value given{
        .kind = Value::Kind::Text, .text = to_std(parameter.value), .key = entry.key, .position = position};
    if (entry.kind == Value::Kind::Text) {
      entry = {.kind = Value::Kind::List, .items = {entry}, .key = entry.key, .position = position};
    }
    (entry.is_null() ? entry : entry.items.emplace_back()) = std::move(given);
  }
  return query;
}

class Connection final : public kj::HttpService {
 public:
  Connection(Front& front, Caller caller) : front_(front), caller_(std::move(caller)) {}

  kj::Promise<void> request(kj::HttpMethod method, kj::StringPtr url, const kj::HttpHeaders& headers,
                            kj::AsyncInputStream& input, Response& response) override {
    if (!caller_.one_too_many) {
      KJ_IF_MAYBE (sent, serve_console(front_, method, url, headers, response)) {
        return kj::mv(*sent);
      }
    }
    auto exchange = kj::heap<Exchange>();
    exchange->provenance = {.host = to_std(headers.get(kj::HttpHeaderId::HOST).orDefault("")),
                            .origin = to_std(headers.get(front_.origin).orDefault("")),
                            .fetch_site = to_std(headers.get(front_.fetch_site).orDefault(""))};
    exchange->call.origin = caller_.origin;
    const bool administers = url == "/api/v1/admin";
    const auto routed = guarded([&] {
      if (caller_.one_too_many) {
        throw Failure(Fault::Busy,
                      text("you are at the limit of {} connections; close some", most_connections_of_caller));
      }
      check_size(headers);
      administers ? admit_administrator(*exchange, headers) : route(*exchange, method, url, headers);
    });
    if (!routed) return refuse(*exchange, routed.error(), response);
    if (administers) {
      return serve_admin(front_.service, exchange->identify, exchange->call.origin,
                         response.acceptWebSocket(kj::HttpHeaders(*front_.headers)));
    }
    const auto most = static_cast<std::size_t>(std::max(exchange->route->largest_body, Bytes{4096}).value);
    exchange->body.from = exchange->call.who.user;
    const bool announced_too_large = input.tryGetLength().orDefault(0) > most;
    kj::Promise<Result<>> read = announced_too_large ? kj::Promise<Result<>>(Result<>{})
                                                     : read_body(front_, input, exchange->body, most);
    return front_.timer.timeoutAfter(60 * kj::SECONDS, kj::mv(read))
        .then([this, &exchange = *exchange, &response, most, announced_too_large](Result<> taken) {
          if (taken && exchange.route->action == Action::Submit)
            taken = guarded([&] { front_.check_intake(); });
          if (!taken) return refuse(exchange, taken.error(), response);
          if (!announced_too_large && exchange.body.bytes.size() <= most) return answer(exchange, response);
          const Error error{Fault::TooLarge, text("the request is over the limit of {}",
                                                  Bytes{static_cast<std::int64_t>(most)})};
          return refuse(exchange, error, response);
        })
        .attach(kj::mv(exchange));
  }

 private:
  struct Exchange {
    const Route* route = nullptr;
    Call call;
    Provenance provenance;
    Body body;
    std::shared_ptr<Bell> bell = std::make_shared<Bell>();
    std::function<Principal()> identify;  // Anew each time, since rights and tokens end.
    Lifetime seat;
  };

  // What is turned away before a handler sees it.
  kj::Promise<void> refuse(const Exchange& exchange, const Error& error, Response& response) {
    const Call& call = exchange.call;
    if (error.fault != Fault::NotFound && error.fault != Fault::WrongMethod &&
        error.fault != Fault::Invalid) {
      const std::string_view action = exchange.route != nullptr ? exchange.route->id : "request";
      record_refusal(front_.service,
                     entry_for(front_.service, call.who.user, call.origin, action, call.subject), error);
    }
    // A client may ride out the request rate, but a wait cures no wrong token.
    return front_.send_problem(error, response, call.who.user.value.empty() ? 2s : 1s);
  }

  void route(Exchange& exchange, kj::HttpMethod method, kj::StringPtr url,
             const kj::HttpHeaders& headers) const {
    auto maybe = kj::Url::tryParse(url, kj::Url::HTTP_REQUEST);
    KJ_IF_MAYBE (parsed, maybe) {
      Strings path;
      for (const auto& part : parsed->path) path.push_back(to_std(part));
      Call& call = exchange.call;
      const auto found = find_route(to_std(kj::toCharSequence(method)), path, call);
      exchange.route = found.value_or(nullptr);
      if (!found || (*found)->action) identify(exchange, headers);
      const bool websocket = must(found)->is_websocket();
      // Or another site could sign the browser in as someone else.
      if (!(*found)->action && (*found)->changes()) must(check_provenance(exchange.provenance, false));
      if (websocket) exchange.seat = front_.stream_seat(call.who);
      // Before the handler acts: kj refuses a bad handshake only when it is accepted.
      if (websocket && (!headers.isWebSocket() ||
                        headers.get(kj::HttpHeaderId::SEC_WEBSOCKET_VERSION).orDefault("") != "13" ||
                        headers.get(kj::HttpHeaderId::SEC_WEBSOCKET_KEY) == nullptr)) {
        throw Failure(Fault::Invalid, "this path takes a WebSocket; docs/terminals.md describes its frames");
      }
      if (const std::size_t most = websocket ? 4096 : 256; parsed->query.size() > most) {
        throw Failure(Fault::Invalid, text("the query is over the limit of {} parameters", most));
      }
      call.query = query_of(*parsed);
      call.idempotency_key = to_std(headers.get(front_.idempotency_key).orDefault(""));
      call.wake = [bell = exchange.bell] { bell->ring(); };
      return;
    }
    throw Failure(Fault::Invalid, "the URL is not valid; percent-encode its special characters");
  }

  void identify(Exchange& exchange, const kj::HttpHeaders& headers) const {
    const Strings words = split(to_std(headers.get(front_.authorization).orDefault("")), ' ');
    const bool bearer = words.size() >= 2 && lower(words.front()) == "bearer";
    std::string& cookie = exchange.call.cookie;
    if (!caller_.user && !bearer) {
      cookie = cookie_value(to_std(headers.get(front_.cookie).orDefault("")),
                            cookie_name(exchange.provenance.host));
    }
    if (!caller_.user && !bearer && cookie.empty()) {
      throw Failure(Fault::Unauthenticated,
                    "this needs a token, from `troupe login`, in TROUPE_TOKEN or as `Authorization: Bearer "
                    "TOKEN`; an administrator makes one with `troupe admin token USER`");
    }
    // A page cannot know a token, but it can use a cookie, or a socket that was forwarded to a port.
    if (caller_.user || !bearer) {
      const bool changes = exchange.route == nullptr || exchange.route->changes();
      must(check_provenance(exchange.provenance, changes && !cookie.empty()));
    }
    const std::string token = bearer ? words.back() : token_in_cookie(cookie);
    exchange.identify = [&service = front_.service, user = caller_.user, token] {
      return user ? principal_named(service, *user) : holder_of(service, token);
    };
    const auto who = guarded(exchange.identify);
    if (!who) {
      log_refusal("refused a request: " + who.error().message);
      front_.count_failed_login(caller_.origin);
    }
    exchange.call.who = must(who);
    if (!caller_.user && who->until != Time::max())
      exchange.call.origin += text(", token {}", read_user_token(token).id);
    front_.count_request(*who);
  }

  void admit_administrator(Exchange& exchange, const kj::HttpHeaders& headers) const {
    identify(exchange, headers);
    must(authorize(exchange.call.who, Action::Administer));
    if (!headers.isWebSocket())
      throw Failure(Fault::Invalid, "this path takes a WebSocket, and is for `troupe admin`");
  }

  kj::Promise<void> answer(Exchange& exchange, Response& response) {
    const auto ask = [&](const Reply<Answer>& done) {
      dispatch(front_.service, *exchange.route, exchange.call, exchange.body.bytes, done);
    };
    return answer_from<Answer>(ask).then(
        [this, &exchange, &response](Result<Answer> result) -> kj::Promise<void> {
          if (!result && result.error().fault == Fault::Unauthenticated) {
            const auto counted = guarded([&] { front_.count_failed_login(caller_.origin); });
            if (!counted) return front_.send_problem(counted.error(), response, 2s);
          }
          // Room in a queue does not come back within a second.
          if (!result) return front_.send_problem(result.error(), response, 30s);
          if (!result->frames) return send(exchange, std::move(*result), response);
          return relay_session(response.acceptWebSocket(kj::HttpHeaders(*front_.headers)),
                               wrap_socket(front_.io, std::move(*result->frames)), front_.timer)
              .exclusiveJoin(caller_.user ? kj::Promise<void>(kj::NEVER_DONE)
                                          : until_refused(exchange.identify, front_.timer))
              .attach(kj::mv(result->held));
        });
  }

  [[nodiscard]] std::string cookie_for(const Exchange& exchange, const std::string& value) const {
    const bool secure = caller_.secure || exchange.provenance.origin.starts_with("https:");
    return text("{}={}; Path=/api/v1; Max-Age={}; HttpOnly; SameSite=Strict{}",
                cookie_name(exchange.provenance.host), value, value.empty() ? 0 : cookie_lifetime / 1s,
                secure ? "; Secure" : "");
  }

  kj::Promise<void> send(Exchange& exchange, Answer answer, Response& response) {
    const Route& route = *exchange.route;
    kj::HttpHeaders headers = front_.headers_for(route.content_type);
    if (!answer.next_cursor.empty()) headers.add("Next-Cursor", kj::str(answer.next_cursor.c_str()));
    if (answer.cookie) headers.add("Set-Cookie", kj::str(cookie_for(exchange, *answer.cookie).c_str()));
    const char* title = route.status == 201 ? "Created" : "OK";
    if (!answer.stream) return send_json(response, route.status, title, headers, answer.json);
    if (const auto seated = guarded([&] { exchange.seat = front_.stream_seat(exchange.call.who); });
        !seated) {
      return refuse(exchange, seated.error(), response);
    }
    const auto still_allowed = [&service = front_.service, &exchange] {
      const auto who = guarded(exchange.identify);
      return who &&
             (!exchange.route->is_about_task() || may_still_read(service, *who, exchange.call.subject));
    };
    auto output = response.send(route.status, title, headers);
    auto line = kj::heap(Pipeline{.stream = *answer.stream,
                                  .output = *output,
                                  .bell = *exchange.bell,
                                  .timer = front_.timer,
                                  .still_allowed = still_allowed});
    return pump(*line).attach(kj::mv(line), kj::mv(output), kj::mv(answer.stream));
  }

  Front& front_;
  Caller caller_;
};

}  // namespace

kj::Own<kj::HttpService> serve_connection(Front& front, Caller caller) {
  return kj::heap<Connection>(front, std::move(caller));
}

}  // namespace troupe
