#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/formats/value.hpp"
#include "tools/client/endpoint.hpp"
#include "tools/home/home.hpp"

namespace troupe {

class Transport;

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// One connection to the API, for one thread, which may have only one. Every failure is thrown as Failure.
// Paths are relative to /api/v1.
class Client {
 public:
  explicit Client(const Endpoint& endpoint);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // From then on, whatever it waits for fails with TimedOut.
  void set_deadline(Deadline deadline);

  // After Unreachable: waits a little for a cluster's controller, which is back soon after a crash or an
  // upgrade. Whether it answers again. Nothing restarts local mode, so that is not waited for.
  bool await_return();

  // From then on, it waits for an answer however long that takes.
  void be_patient();

  Value get(const std::string& path);
  // Of the list that was got last; empty on its last page.
  [[nodiscard]] const std::string& next_cursor() const;
  Value post(const std::string& path, const Value& body = {}, const std::string& idempotency_key = "");
  Value post_bytes(const std::string& path, const std::string& bytes);
  Value remove(const std::string& path);

  // Until the reply ends, or `take` returns false.
  void stream(const std::string& path, const std::function<bool(std::string_view)>& take);
  void stream_events(const std::string& path, const std::function<bool(const Value&)>& take);

  // For another connection on this thread.
  Transport& transport();

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

// A name, as one part of a path.
std::string path_part(const std::string& name);
// "/tasks/TASK", for an id or a name.
std::string task_path(const std::string& task);
// "?a=1&b=2", from a mapping of scalars and lists.
std::string query_string(const Value& query);

}  // namespace troupe
