#include "tools/client/client.hpp"

#include <kj/async-io.h>
#include <kj/compat/http.h>
#include <kj/encoding.h>

#include <algorithm>
#include <limits>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/views/cluster_view.hpp"
#include "tools/client/transport.hpp"

namespace troupe {
namespace {

std::string header_of(const kj::HttpClient::Response& response, std::string_view wanted) {
  std::string found;
  response.headers->forEach([&](kj::StringPtr name, kj::StringPtr value) {
    if (lower(name.cStr()) == wanted) found = value.cStr();
  });
  return found;
}

std::string encoded(const std::string& part) {
  return kj::encodeUriComponent(kj::arrayPtr(part.data(), part.size())).cStr();
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(Endpoint endpoint) : transport(std::move(endpoint)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() noexcept = default;

  void exchange(kj::HttpMethod method, const std::string& path, const std::string& body,
                const std::string& key, const std::function<bool(std::string_view)>& take) {
    transport.attempt([&] {
      // The controller closes a connection that has been idle, and one whose reply was left unread is spent.
      if (std::chrono::steady_clock::now() - used_at_ > 30s) reusable_ = false;
      auto response = send(method, path, body, key);
      for (int tries = 0;
           tries < 30 && response.statusCode == 429 && header_of(response, "retry-after") == "1"; ++tries) {
        response.body = nullptr;
        transport.wait(transport.timer().afterDelay(1 * kj::SECONDS), true);
        response = send(method, path, body, key);
      }
      if (response.statusCode >= 300) transport.refuse(*response.body);
      next_cursor = header_of(response, "next-cursor");
      reusable_ = transport.read(*response.body, take);
      used_at_ = std::chrono::steady_clock::now();
    });
  }

  Value call(kj::HttpMethod method, const std::string& path, const std::string& body = "",
             const std::string& key = "") {
    std::string reply;
    exchange(method, path, body, key, [&](std::string_view piece) { return !reply.append(piece).empty(); });
    return parse_reply(reply);
  }

  Transport transport;
  const char* content_type = "application/json";
  std::string next_cursor;
  bool patient = false;

 private:
  kj::HttpClient::Response send(kj::HttpMethod method, const std::string& path, const std::string& body,
                                const std::string& key) {
    if (!std::exchange(reusable_, false)) {
      http_ = nullptr;
      stream_ = transport.connect();
      http_ = kj::newHttpClient(transport.table(), *stream_);
    }
    kj::HttpHeaders headers = transport.headers();
    if (!body.empty()) headers.set(kj::HttpHeaderId::CONTENT_TYPE, content_type);
    if (!key.empty()) headers.add("Idempotency-Key", key.c_str());
    auto request = http_->request(method, ("/api/v1" + path).c_str(), headers, body.size());
    // A refusal may come, and the connection close, before the body is all sent.
    kj::Promise<void> sent = body.empty() ? kj::READY_NOW : request.body->write(body.data(), body.size());
    sent = sent.attach(kj::mv(request.body)).eagerlyEvaluate([](kj::Exception&& /*closed*/) {});
    return transport.wait(kj::mv(request.response), patient);
  }

  kj::Own<kj::AsyncIoStream> stream_;
  kj::Own<kj::HttpClient> http_;
  bool reusable_ = false;
  std::chrono::steady_clock::time_point used_at_;
};

Client::Client(const Endpoint& endpoint) : connection_(std::make_unique<Connection>(endpoint)) {}
Client::~Client() = default;

void Client::set_deadline(Deadline deadline) { connection_->transport.deadline = deadline; }

bool Client::await_return() {
  if (connection_->transport.endpoint().is_local_mode()) return false;
  const auto give_up = std::chrono::steady_clock::now() + 15s;
  do {
    std::this_thread::sleep_for(100ms);
    const auto status = guarded([&] { return get("/status"); });
    if (status || status.error().fault != Fault::Unreachable) {
      return must(status.map([](const Value& /*reply*/) { return true; }));
    }
    if (const Deadline& deadline = transport().deadline;
        deadline && std::chrono::steady_clock::now() >= *deadline) {
      throw Failure(Fault::TimedOut, "the timeout passed");
    }
  } while (std::chrono::steady_clock::now() < give_up);
  return false;
}

void Client::be_patient() { connection_->patient = true; }

const std::string& Client::next_cursor() const { return connection_->next_cursor; }

Transport& Client::transport() { return connection_->transport; }

Value Client::get(const std::string& path) { return connection_->call(kj::HttpMethod::GET, path); }

Value Client::post(const std::string& path, const Value& body, const std::string& idempotency_key) {
  return connection_->call(kj::HttpMethod::POST, path, body.is_null() ? "" : to_json(body), idempotency_key);
}

Value Client::post_bytes(const std::string& path, const std::string& bytes) {
  connection_->content_type = "application/octet-stream";
  const Lifetime meanwhile = on_drop([&] { connection_->content_type = "application/json"; });
  return connection_->call(kj::HttpMethod::POST, path, bytes);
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

std::string path_part(const std::string& name) {
  if (name.empty() || name == "." || name == "..") {
    throw Failure(Fault::Invalid, in_quotes(name) + " is not a name");
  }
  return encoded(name);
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
