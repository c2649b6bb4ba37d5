#include "tools/daemon/agent.hpp"

#include <unistd.h>

#include "actors/system/system.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/version.hpp"
#include "runtime/host/file_dock.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/remote/uplink.hpp"
#include "tools/daemon/caretaker.hpp"
#include "tools/daemon/listeners.hpp"
#include "tools/daemon/membership.hpp"
#include "tools/daemon/process.hpp"

namespace troupe {

namespace {

// The actors that run this machine's replicas, on their real ports.
class Workshop : public Pinned {
 public:
  Workshop(const AgentOptions& options, const Membership& membership, Uplink& uplink)
      : options_(options),
        name_(membership.name()),
        setting_{.runs = options.home.runs(name_),
                 .scratch = options.scratch,
                 .shared_account = options.shared_account,
                 .cache = options.home.cache()},
        caretaker_(setting_, options.home.runs({})),
        host_(setting_, threads_, random_),
        shipping_(host_, dock_, std::bind_front(&Uplink::ship, &uplink)),
        profile_(detect(options.address.value_or(""))),
        system_(std::make_unique<System>(clock_)) {
    system_->run_agent({.name = name_,
                        .epoch = membership.next_epoch(),
                        .host = &shipping_,
                        .link = &uplink,
                        .remote = true,
                        .profile = profile_,
                        .cards = caretaker_.sight().cards});
    setting_.supplier->set(std::bind_front(&Uplink::fetch, &uplink));
    caretaker_.start([this](const MachineWatch::Sight& sight) {
      const std::scoped_lock lock(mutex_);
      profile_.condition = sight.condition;
      system_->describe(name_, profile_, sight.cards);
    });
  }

  ~Workshop() override {
    halt();
    threads_.stop();
  }

  System& system() { return *system_; }
  ProcessHost& host() { return host_; }

  // Tells the controller if the machine, or the address at which it is reached, has changed.
  void look_again(const std::optional<std::string>& address) {
    const std::scoped_lock lock(mutex_);
    const Profile now = detect(address.value_or(profile_.address));
    if (std::exchange(profile_, now) != now) system_->describe(name_, now, caretaker_.sight().cards);
  }

  // For a machine that was removed, whose replicas no controller will ever ask for.
  void stop_everything(const Requests& requests) {
    halt();
    using Runs = std::vector<FoundRun>;
    const Runs runs = must(answer_to<Runs>([&](const Reply<Runs>& done) { host_.list(done); }).get());
    const auto all_gone = answer_to([&](const Reply<>& done) {
      const Lifetime remaining = on_drop([done] { done({}); });
      for (const FoundRun& run : runs) {
        host_.attach(run.key, [this, key = run.key, remaining](const RunStatus& status) {
          status.started && !status.exit
              ? host_.stop(key)
              : host_.discard(key, Reply<>([remaining](const Result<>& /*either*/) {}));
        });
        host_.stop(run.key);
      }
    });
    while (all_gone.wait_for(50ms) == std::future_status::timeout && !requests.signalled()) {
    }
  }

 private:
  [[nodiscard]] Profile detect(const std::string& address) const {
    Capacity machine = detect_machine();
    machine.disk = disk_size(options_.scratch.empty() ? options_.home.root : options_.scratch);
    return {.pool = options_.pool,
            .address = address,
            .network_group = options_.network_group,
            .capacity = must(local_config(options_.sizes, machine)).nodes.at(0).capacity,
            .version = std::string(version()),
            .condition = caretaker_.sight().condition};
  }

  void halt() {
    caretaker_.stop();
    setting_.supplier->set(nullptr);
    clock_.stop();
    system_.reset();
    shipping_.close();
  }

  const AgentOptions& options_;
  NodeName name_;
  SystemRandom random_;
  SystemClock clock_;
  HostOptions setting_;
  Caretaker caretaker_;
  HostThreads threads_;
  ProcessHost host_;
  FileDock dock_{host_};
  ShippingHost shipping_;
  std::mutex mutex_;
  Profile profile_;
  std::unique_ptr<System> system_;
};

// The one from which it reaches the controller. Debian resolves a machine's own name to loopback, which
// would be of no use to replicas on other nodes.
std::string address_for(const HostPort& controller, const std::string& own) {
  return is_loopback(own) && !controller.means_loopback() ? outward_address() : own;
}

void serve(const AgentOptions& options, const std::function<void(const std::string&)>& say) {
  const Home& home = options.home;
  Requests requests;
  check_home(home, Daemon::Agent);
  const HomeLock lock = must(lock_home(home, Tenancy::Lasting));
  settle_in(home, lock, true);
  const Membership membership(home, options.name, options.token.has_value());
  const Lifetime socket_file = on_drop([&] { unlink(home.socket().c_str()); });

  Uplink uplink;
  std::optional<Workshop> workshop;
  if (!options.login_only) workshop.emplace(options, membership, uplink);
  const auto connected = [&](const HostPort& controller, const std::string& own) {
    const std::string address = options.address.value_or(address_for(controller, own));
    if (workshop) workshop->look_again(address);
    const std::string greeting =
        text("Troupe {} has joined {} as {} {}, at {}.", version(), controller.describe(),
             workshop ? "node" : "login machine", membership.name(), address);
    log_info(greeting);
    say(greeting);
  };
  const auto probe = [&](const Question& question, const Reply<Findings>& done) {
    if (workshop) workshop->system().probe(question, done);
  };
  const auto spawn = [&](const RunKey& run, const SessionRequest& request, const Reply<Fd>& done) {
    if (workshop) workshop->host().spawn(run, request, done);
  };
  const Lifetime opened = on_drop([&] { uplink.close(); });
  uplink.open({.controllers = options.controllers,
               .name = membership.name(),
               .pool = options.pool,
               .login_only = options.login_only,
               .own = membership.credential(),
               .token = options.token,
               .keep = std::bind_front(&Membership::keep, &membership),
               .connected = connected,
               .refused = [&](Error error) { requests.ask_down(std::move(error)); },
               .probe = probe,
               .spawn = spawn},
              options.login_only ? listen_in_home(home, true) : Fd());

  while (requests.wait(5s) == Requests::Kind::None) {
    if (workshop) workshop->look_again(std::nullopt);
  }
  const auto refusal = requests.error();
  if (workshop && !refusal) {
    answer_to([&](const Reply<>& done) { workshop->system().part(done); }).wait_for(3s);
  }
  uplink.close();
  log_info(refusal ? refusal->message : "The agent is ending.");
  if (!refusal) return;
  if (workshop && refusal->fault == Fault::Forbidden) workshop->stop_everything(requests);
  throw Failure(*refusal);
}

}  // namespace

Result<> run_agent(const AgentOptions& options, const std::function<void(const std::string&)>& say) {
  return guarded([&] { serve(options, say); });
}

}  // namespace troupe
