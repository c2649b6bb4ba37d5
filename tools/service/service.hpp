#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "actors/system/system.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/access/authorize.hpp"
#include "runtime/access/throttle.hpp"
#include "runtime/formats/cluster_file.hpp"
#include "runtime/model/session.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/tls/certificates.hpp"
#include "runtime/views/cluster_view.hpp"

// The API apart from its transport: authorize, then command an actor or read a snapshot.
namespace troupe {

class UploadStore;
class Vault;
class Worker;

// What keeps one user from taking all. Any thread may use it, under its mutex.
struct Allowances {
  struct Queue {
    std::size_t most = 0;  // No more of the user's tasks than this are live.
    Uptime counted_at;
  };

  // One that signs its user in to the console.
  struct Link {
    std::string digest;
    UserName user;
    Time until;  // Of the token that made it.
    Time expires_at;
  };

  std::mutex mutex;
  std::map<UserName, Queue> queues;
  Throttle refusals;  // On their way to the audit log.
  std::vector<Link> links;
};

inline constexpr Duration cookie_lifetime = 14 * 24h;

struct Service {
  System* system = nullptr;
  Store* store = nullptr;
  LogStore* logs = nullptr;
  UploadStore* uploads = nullptr;
  Vault* vault = nullptr;
  Clock* clock = nullptr;
  Worker* errands = nullptr;
  Worker* trials = nullptr;  // Runs the scheduler on copies of the pools.
  Worker* files = nullptr;   // Stores uploads, and waits for volumes to be measured.
  Lifetime trial_seats = std::make_shared<bool>();
  Lifetime session_seats = std::make_shared<bool>();  // Each client's session holds a copy.
  Allowances allowances;
  std::atomic<std::uint64_t> audit_serial = 0;
  StatusView identity;  // The part of the status that never changes.
  Household household;
  std::string host_token;               // It stands for the user whom the controller runs as.
  std::optional<Credential> authority;  // Local mode has none.

  // What the daemon does in its own way. Each may throw Failure.
  std::function<std::string(const UserName&)> home_of;
  std::function<ClusterConfig(const ClusterRequest&)> plan_config;
  std::function<void(const TaskPlan&)> before_submit = [](const TaskPlan& /*plan*/) {};
  std::function<void(std::function<void()>)> in_background;
  std::function<void(std::function<void()>)> search = [](const std::function<void()>& job) { job(); };
  std::function<void(std::function<void()>)> reckon = search;  // Reports, which must not hold up lists.
  std::function<Bytes()> store_size;
  std::function<void(const NodeName&, const RunKey&, const SessionRequest&, const Reply<Fd>&)> spawn;
  std::function<void(const std::string& folder)> back_up;  // It blocks.
  std::function<void()> shut_down;                         // Only in local mode.
  std::function<void(const NodeName&, const Question&, const Reply<Findings>&)>
      probe_agent;                                  // Only outside it.
  std::function<void(const NodeName&)> disconnect;  // The same.
  std::atomic<bool> closed = false;                 // To submissions.
};

struct Call {
  Principal who;
  Action action = Action::Administer;
  std::string subject;  // From the path: a task's id or name, or the name of something else.
  Value query;
  Value body;  // Of a route that takes bytes, they are its text.
  std::string idempotency_key;
  std::string origin;
  std::string cookie;          // If that is how the caller is known.
  Trail trail;                 // Of a route that changes something.
  std::function<void()> wake;  // Any thread may call it, to have a waiting Stream asked again.
};

// A reply that is produced a bounded piece at a time, as fast as its reader takes it.
class Stream : public Pinned {
 public:
  enum class Flow : std::uint8_t { More, Wait, Done };
  virtual Flow next(std::string& out) = 0;
};

struct Answer {
  Value json;
  std::shared_ptr<Stream> stream;
  std::shared_ptr<Fd> frames;         // Of a session, for a WebSocket.
  Lifetime held;                      // Until its client is gone.
  std::string next_cursor;            // Of a list that goes on.
  std::optional<std::string> cookie;  // The console's; an empty one is cleared.
};

// Gives this answer once a command has succeeded.
Reply<> answer_with(Answer answer, const Reply<Answer>& done);

// It may also throw Failure.
using Handler = void (*)(Service&, const Call&, const Reply<Answer>&);

Principal principal_named(const Service& service, const UserName& user);
// Throws Failure.
Principal holder_of(const Service& service, const std::string& token);

// For what may outlast the moment in which it was allowed. A task that is gone hides nothing.
bool may_still_read(const Service& service, const Principal& who, const std::string& task);

// By its id, or the user's latest of that name, whoever may see it.
std::optional<TaskState> named_task(const Snapshot& snapshot, const UserName& user, const std::string& name);

// The task that the call names, if the caller may do the call's action to it.
TaskState find_task(const Snapshot& snapshot, const Call& call);

// Tells a Stream when its task's records are worth reading again, and wakes it then.
class TaskWatch {
 public:
  TaskWatch(Service& service, TaskId task, std::function<void()> wake)
      : service_(service), task_(task), wake_(std::move(wake)) {}

  // Null if nothing has changed since the last call.
  std::unique_ptr<Snapshot> fresh_snapshot();
  [[nodiscard]] TaskId task() const { return task_; }

 private:
  Service& service_;
  TaskId task_;
  std::function<void()> wake_;
  std::shared_ptr<std::atomic<bool>> watching_ = std::make_shared<std::atomic<bool>>(false);
};

// One server-sent event.
std::string server_event(const Value& data);

}  // namespace troupe
