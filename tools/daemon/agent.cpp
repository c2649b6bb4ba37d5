#include "tools/daemon/agent.hpp"

#include <unistd.h>

#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/base/version.hpp"
#include "runtime/logging/log.hpp"
#include "tools/daemon/listeners.hpp"
#include "tools/daemon/process.hpp"
#include "tools/daemon/workshop.hpp"

namespace troupe {

namespace {

// The one from which it reaches the controller. Debian resolves a machine's own name to loopback, which
// would be of no use to replicas on other nodes.
std::string address_for(const HostPort& controller, const std::string& own) {
  return is_loopback(own) && !controller.means_loopback() ? outward_address() : own;
}

class AgentDaemon : public Pinned {
 public:
  AgentDaemon(const AgentOptions& options, Requests& requests, const Say& say)
      : options_(options),
        requests_(requests),
        say_(say),
        membership_(options.home, options.name, options.token.has_value()) {
    if (!options.login_only) workshop_ = std::make_unique<Workshop>(options, membership_, uplink_);
  }
  ~AgentDaemon() override { uplink_.close(); }

  void serve() {
    open();
    while (requests_.wait(time_to_wait()) == Requests::Kind::None && !due()) {
      if (workshop_) workshop_->look_again(std::nullopt);
    }
    options_.lodger ? leave() : part();
  }

 private:
  void open() {
    const auto probe = [this](const Question& question, const Reply<Findings>& done) {
      if (workshop_) workshop_->system().probe(question, done);
    };
    const auto spawn = [this](const RunKey& run, const SessionRequest& request, const Reply<Fd>& done) {
      if (workshop_) workshop_->host().spawn(run, request, done);
    };
    uplink_.open({.controllers = options_.controllers,
                  .name = membership_.name(),
                  .pool = options_.pool,
                  .login_only = options_.login_only,
                  .own = membership_.credential(),
                  .token = options_.token,
                  .keep = std::bind_front(&Membership::keep, &membership_),
                  .connected = std::bind_front(&AgentDaemon::greet, this),
                  .refused = [this](Error error) { requests_.ask_down(std::move(error)); },
                  .probe = probe,
                  .spawn = spawn},
                 options_.login_only ? listen_in_home(options_.home, true) : Fd());
  }

  void greet(const HostPort& controller, const std::string& own) {
    const std::string address = options_.address.value_or(address_for(controller, own));
    if (workshop_) workshop_->look_again(address);
    joined_ = true;
    tell(text("Troupe {} has joined {} as {} {}, at {}{}.", version(), controller.describe(),
              workshop_ ? "node" : "login machine", membership_.name(), address,
              options_.farewell ? text(", until {}", options_.farewell->evict) : ""));
  }

  void tell(const std::string& line) const {
    log_info(line);
    say_(line);
  }

  [[nodiscard]] bool due() const { return options_.farewell && wall_time() >= options_.farewell->evict; }

  [[nodiscard]] std::chrono::milliseconds time_to_wait() const {
    const Duration left = options_.farewell ? options_.farewell->evict - wall_time() : Duration::max();
    return std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(left, 0s, 5s));
  }

  // Its replicas run on, unless the machine was removed.
  void part() {
    const auto refusal = requests_.error();
    if (workshop_ && !refusal) {
      answer_to([&](const Reply<>& done) { workshop_->system().part(done); }).wait_for(3s);
    }
    uplink_.close();
    log_info(refusal ? refusal->message : "The agent is ending.");
    if (!refusal) return;
    if (workshop_ && refusal->fault == Fault::Forbidden) {
      workshop_->stop_everything(std::nullopt, [this] { return requests_.signalled(); });
    }
    throw Failure(*refusal);
  }

  // From an allocation, where nothing may stay behind.
  void leave() {
    const Farewell farewell = await_removal();
    const auto refusal = requests_.error();
    uplink_.close();
    const Time killed = std::max(farewell.kill, wall_time());
    workshop_->stop_everything(killed - wall_time(), [&] { return wall_time() > killed + 2s; });
    if (refusal && (refusal->fault != Fault::Forbidden || !joined_)) throw Failure(*refusal);
    if (!joined_ && !requests_.signalled()) {
      throw Failure(
          Fault::Unreachable,
          text("the allocation is ending, and the controller never answered; try `srun troupe doctor "
               "--join {}`",
               options_.controllers.front().describe()));
    }
    tell(text("Node {} has left{}.", membership_.name(),
              refusal || !joined_ ? "" : ", without word from the controller"));
  }

  // The controller removes a node whose time has come, once that is empty. Its refusal is the answer.
  Farewell await_removal() {
    std::optional<Farewell> farewell = due() ? options_.farewell : std::nullopt;
    for (bool hurried = false, stopped = false;; std::this_thread::sleep_for(50ms)) {
      if (!farewell || (!hurried && requests_.signalled())) {
        hurried = true;
        farewell = farewell_at_once(options_.farewell, wall_time());
        workshop_->announce_leaving(farewell->evict);
        stopped = false;
      }
      const Time now = wall_time();
      if (requests_.error() || !joined_ || now >= farewell->give_up) return *farewell;
      if (now >= farewell->stop && !std::exchange(stopped, true)) {
        workshop_->stop_replicas(std::max(farewell->kill - now, Duration{}));
      }
    }
  }

  const AgentOptions& options_;
  Requests& requests_;
  const Say& say_;
  Membership membership_;
  Uplink uplink_;
  std::unique_ptr<Workshop> workshop_;
  std::atomic<bool> joined_ = false;
};

void serve(const AgentOptions& options, const Say& say) {
  const Home& home = options.home;
  Requests requests;
  check_home(home, Daemon::Agent);
  const HomeLock lock = must(lock_home(home, Tenancy::Lasting));
  const Lifetime tidy = on_drop([&] {
    unlink(home.socket().c_str());
    if (options.lodger) std::ignore = remove_tree(home.root);
  });
  settle_in(home, lock, true);
  AgentDaemon(options, requests, say).serve();
}

}  // namespace

Result<> run_agent(const AgentOptions& options, const Say& say) {
  return guarded([&] { serve(options, say); });
}

}  // namespace troupe
