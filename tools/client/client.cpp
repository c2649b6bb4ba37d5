#include "tools/client/client.hpp"

#include <kj/async-io.h>
#include <kj/compat/http.h>
#include <kj/encoding.h>

#include <limits>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/views/cluster_view.hpp"

namespace troupe {
namespace {

// A controller that takes longer to begin its answer is taken to be stuck.
constexpr auto patience = 60s;

Value parse_reply(std::string_view body) {
  constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
  auto value = parse_json(body, "the reply", {.bytes = unlimited, .values = unlimited});
  if (!value) throw Failure(Fault::Unreachable, "that is not a Troupe controller: " + value.error().message);
  return std::move(*value);
}

std::string encoded(const std::string& part) {
  return kj::encodeUriComponent(kj::arrayPtr(part.data(), part.size())).cStr();
}

std::string authority_of(const std::string& server) {
  const std::string_view scheme = "http://";
  const bool bare = server.find("://") == std::string::npos;
  if (!bare && !server.starts_with(scheme)) {
    throw Failure(Fault::Invalid,
                  text("the server {} is not an http:// URL, the only kind that this version speaks",
                       in_quotes(server)));
  }
  return split(server.substr(bare ? 0 : scheme.size()), '/').front();
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() noexcept = default;

  void exchange(kj::HttpMethod method, const std::string& path, const std::string& body,
                const std::string& key, const std::function<bool(std::string_view)>& take) {
    try {
      // The controller closes a connection that has been idle, and one whose reply was left unread is spent.
      if (!std::exchange(reusable_, false) || std::chrono::steady_clock::now() - used_at_ > 30s) connect();
      auto response = send(method, path, body, key);
      std::string problem;
      const auto keep = [&](std::string_view piece) { return problem.append(piece).size() < 65536; };
      reusable_ = response.statusCode < 300 ? read(*response.body, take) : read(*response.body, keep);
      used_at_ = std::chrono::steady_clock::now();
      if (response.statusCode >= 300) throw Failure(error_of(from_value<Problem>(parse_reply(problem))));
    } catch (const kj::Exception& error) {
      if (deadline && std::chrono::steady_clock::now() >= *deadline) {
        throw Failure(Fault::TimedOut, "the timeout passed");
      }
      if (!endpoint_.server.empty()) {
        throw Failure(Fault::Unreachable, text("cannot reach the controller at {}: {}", endpoint_.server,
                                               error.getDescription().cStr()));
      }
      throw Failure(
          Fault::Unreachable,
          text(
              "the controller in {} stopped answering; if it has ended, `troupe up` resumes it and its tasks",
              endpoint_.home.root.string()));
    }
  }

  Value call(kj::HttpMethod method, const std::string& path, const std::string& body = "",
             const std::string& key = "") {
    std::string reply;
    exchange(method, path, body, key, [&](std::string_view piece) { return !reply.append(piece).empty(); });
    return parse_reply(reply);
  }

  Deadline deadline;

 private:
  template <class T>
  T wait(kj::Promise<T> promise, bool patient) {
    const auto now = std::chrono::steady_clock::now();
    const Deadline limit = patient ? deadline : std::min(deadline.value_or(now + patience), now + patience);
    if (!limit) return promise.wait(io_.waitScope);
    // kj's timers count on the same clock.
    const auto at = kj::origin<kj::TimePoint>() + limit->time_since_epoch().count() * kj::NANOSECONDS;
    return io_.provider->getTimer().timeoutAt(at, kj::mv(promise)).wait(io_.waitScope);
  }

  void connect() {
    http_ = nullptr;
    if (endpoint_.server.empty()) {
      Fd socket = connect_unix(endpoint_.home.socket(), SOCK_STREAM);
      if (!socket && (errno == ENOENT || errno == ECONNREFUSED)) {
        throw Failure(Fault::Unreachable,
                      text("no controller is running in {}; start one with `troupe up --detach`",
                           endpoint_.home.root.string()));
      }
      if (!socket) {
        throw Failure(
            Fault::Unreachable,
            system_failure("cannot connect to " + endpoint_.home.socket().string()).value().message);
      }
      stream_ =
          io_.lowLevelProvider->wrapSocketFd(socket.release(), kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP);
    } else {
      host_ = authority_of(endpoint_.server);
      // Without TLS, a token must not leave the machine.
      auto loopback = io_.provider->getNetwork().restrictPeers({"local"});
      auto address = wait(loopback->parseAddress(host_.c_str(), 7420), false);
      stream_ = wait(address->connect(), false);
    }
    http_ = kj::newHttpClient(table_, *stream_);
  }

  kj::HttpClient::Response send(kj::HttpMethod method, const std::string& path, const std::string& body,
                                const std::string& key) {
    kj::HttpHeaders headers(table_);
    headers.set(kj::HttpHeaderId::HOST, host_.c_str());
    if (!body.empty()) headers.set(kj::HttpHeaderId::CONTENT_TYPE, "application/json");
    if (!key.empty()) headers.add("Idempotency-Key", key.c_str());
    if (!endpoint_.server.empty() && !endpoint_.token.empty()) {
      headers.add("Authorization", kj::str("Bearer ", endpoint_.token.c_str()));
    }
    auto request = http_->request(method, ("/api/v1" + path).c_str(), headers, body.size());
    // A refusal may come, and the connection close, before the body is all sent.
    kj::Promise<void> sent = body.empty() ? kj::READY_NOW : request.body->write(body.data(), body.size());
    sent = sent.attach(kj::mv(request.body)).eagerlyEvaluate([](kj::Exception&& /*closed*/) {});
    return wait(kj::mv(request.response), false);
  }

  // Whether it was read to its end.
  bool read(kj::AsyncInputStream& body, const std::function<bool(std::string_view)>& take) {
    std::string buffer(65536, '\0');
    while (const std::size_t count = wait(body.tryRead(buffer.data(), 1, buffer.size()), true)) {
      if (!take(std::string_view(buffer).substr(0, count))) return false;
    }
    return true;
  }

  Endpoint endpoint_;
  std::string host_ = "localhost";
  kj::AsyncIoContext io_ = kj::setupAsyncIo();
  kj::HttpHeaderTable table_;
  kj::Own<kj::AsyncIoStream> stream_;
  kj::Own<kj::HttpClient> http_;
  bool reusable_ = false;
  std::chrono::steady_clock::time_point used_at_;
};

Endpoint Endpoint::choose(const std::optional<std::string>& server) {
  Endpoint endpoint{.home = Home::locate(),
                    .server = server.value_or(environment_variable("TROUPE_SERVER")),
                    .token = std::string(trim(environment_variable("TROUPE_TOKEN")))};
  if (printable(endpoint.token) != endpoint.token) {
    throw Failure(Fault::Invalid, "TROUPE_TOKEN holds a control character; set it to the token alone");
  }
  return endpoint;
}

Client::Client(const Endpoint& endpoint) : connection_(std::make_unique<Connection>(endpoint)) {}
Client::~Client() = default;

void Client::set_deadline(Deadline deadline) { connection_->deadline = deadline; }

Value Client::get(const std::string& path) { return connection_->call(kj::HttpMethod::GET, path); }

Value Client::post(const std::string& path, const Value& body, const std::string& idempotency_key) {
  return connection_->call(kj::HttpMethod::POST, path, body.is_null() ? "" : to_json(body), idempotency_key);
}

Value Client::remove(const std::string& path) { return connection_->call(kj::HttpMethod::DELETE, path); }

void Client::stream(const std::string& path, const std::function<bool(std::string_view)>& take) {
  connection_->exchange(kj::HttpMethod::GET, path, "", "", take);
}

void Client::stream_events(const std::string& path, const std::function<bool(const Value&)>& take) {
  std::string pending;
  stream(path, [&](std::string_view piece) {
    pending += piece;
    Strings lines = split(pending, '\n');
    pending = lines.back();
    lines.pop_back();
    const std::string_view field = "data:";
    return std::ranges::all_of(lines, [&](const std::string& line) {
      return !line.starts_with(field) || take(parse_reply(line.substr(field.size())));
    });
  });
}

std::string task_path(const std::string& task) {
  if (task.empty() || task == "." || task == "..") {
    throw Failure(Fault::Invalid, in_quotes(task) + " is not a task; give its id");
  }
  return "/tasks/" + encoded(task);
}

std::string query_string(const Value& query) {
  Strings parts;
  for (const Value& entry : query.items) {
    for (const Value& value : entry.is_scalar() ? std::vector{entry} : entry.items) {
      parts.push_back(entry.key + "=" + encoded(value.text));
    }
  }
  return parts.empty() ? "" : "?" + join(parts, "&");
}

}  // namespace troupe
