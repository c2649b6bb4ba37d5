#pragma once

#include <caf/actor_cast.hpp>
#include <caf/send.hpp>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "actors/common/address.hpp"
#include "actors/common/meter.hpp"
#include "runtime/base/text.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/ports/rigging.hpp"

namespace troupe {

// Finds the present incarnation of each actor, and knows how to make the next one. A message for an actor
// that is down is dropped; whoever restarts recovers from the store, not from its mailbox.
class Directory : public std::enable_shared_from_this<Directory> {
 public:
  using Factory =
      std::function<caf::strong_actor_ptr(caf::actor_system&, Incarnation, std::shared_ptr<Meter>)>;

  Directory(caf::actor_system& system, Clock& clock, const Rigging* rigging)
      : system_(system), clock_(clock), rigging_(rigging) {}

  // Does nothing if the name is taken. If the actor crashes, `parent` gets Down; with none, it is revived.
  void start(const std::string& name, const std::string& parent, Factory factory);
  // Restarts a crashed actor, after a pause that grows while it keeps crashing.
  void revive(const std::string& name);
  void retire(const std::string& name);
  // Kills all actors, and starts no more.
  void close();

  // With `only`, the message is for that incarnation alone.
  template <class Interface, class Message>
  void send(const Address<Interface>& to, Message message, std::optional<Incarnation> only = std::nullopt) {
    with_actor(to.name, only, [&](const caf::strong_actor_ptr& actor, Meter& meter) {
      ++meter.sent;
      caf::anon_send(caf::actor_cast<typename Interface::Handle>(actor), Mail<Message>{std::move(message)});
    });
  }

  [[nodiscard]] Incarnation incarnation(const std::string& name) const;
  Incarnation fresh_incarnation();
  // Null while it is down.
  [[nodiscard]] const caf::abstract_actor* find(const std::string& name) const;
  [[nodiscard]] Strings names(const std::string& prefix = "") const;
  [[nodiscard]] std::vector<ActorSummary> summaries() const;
  // An actor that ends while it is traced still gives its last lines.
  Result<Findings> trace(const std::string& name, std::uint64_t after);
  [[nodiscard]] Strings children(const std::string& parent) const;
  [[nodiscard]] Clock& clock() const { return clock_; }
  // Null outside a simulation.
  [[nodiscard]] const Rigging* rigging() const { return rigging_; }

 private:
  struct Entry {
    std::string parent;
    Factory factory;
    caf::strong_actor_ptr actor;  // Null while it is down.
    Incarnation incarnation;
    Time started_at;
    unsigned quick_crashes = 0;
    std::uint64_t starts = 0;
    std::shared_ptr<Meter> meter = std::make_shared<Meter>();
    Lifetime pause;
  };

  void spawn(std::unique_lock<std::mutex>& lock, const std::string& name);
  void ended(const std::string& name, Incarnation incarnation);
  void with_actor(const std::string& name, std::optional<Incarnation> only,
                  const std::function<void(const caf::strong_actor_ptr&, Meter&)>& use);

  caf::actor_system& system_;
  Clock& clock_;
  const Rigging* rigging_;
  mutable std::mutex mutex_;
  std::condition_variable idle_;
  std::unordered_map<std::string, Entry> entries_;  // Whatever lists them sorts them.
  std::map<std::string, std::shared_ptr<Meter>> last_traces_;
  Incarnation last_;
  std::atomic<unsigned> users_ = 0;  // Threads that hold a handle, which must not outlive the actor system.
  std::atomic<bool> closed_ = false;
};

}  // namespace troupe
