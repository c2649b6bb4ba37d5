#include "actors/common/directory.hpp"

#include <caf/actor_system.hpp>

#include <algorithm>

#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

void end_actor(const caf::strong_actor_ptr& actor) {
  if (actor) caf::anon_send_exit(caf::actor_cast<caf::actor>(actor), caf::exit_reason::kill);
}

}  // namespace

void Directory::start(const std::string& name, const std::string& parent, Factory factory) {
  std::unique_lock lock(mutex_);
  if (closed_ || entries_.contains(name)) return;
  entries_[name] = {.parent = parent, .factory = std::move(factory)};
  spawn(lock, name);
}

// The new actor may run at once, but cannot send anything until it is registered and the lock released.
void Directory::spawn(std::unique_lock<std::mutex>& lock, const std::string& name) {
  Entry& entry = entries_.at(name);
  const Incarnation incarnation{++last_.value};
  entry.incarnation = incarnation;
  entry.started_at = clock_.now();
  ++entry.starts;
  entry.meter->sent = entry.meter->handled.load();
  entry.actor = entry.factory(system_, incarnation, entry.meter);
  lock.unlock();
  with_actor(name, incarnation, [&](const caf::strong_actor_ptr& actor, Meter& /*meter*/) {
    actor->get()->attach_functor(
        [directory = shared_from_this(), name, incarnation] { directory->ended(name, incarnation); });
  });
}

// An actor that retires leaves the directory first, so any end that is noticed here is a crash.
void Directory::ended(const std::string& name, Incarnation incarnation) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() || entry->second.incarnation != incarnation) return;
  const caf::strong_actor_ptr crashed = std::exchange(entry->second.actor, nullptr);
  const std::string parent = entry->second.parent;
  lock.unlock();
  if (parent.empty()) {
    revive(name);
  } else {
    send(Address<Accepts<Down>>{parent}, Down{name});
  }
}

void Directory::revive(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.actor || found->second.pause) return;
  Entry& entry = found->second;
  entry.quick_crashes = clock_.now() - entry.started_at < 1s ? entry.quick_crashes + 1 : 0;
  const Duration pause = 1ms * (1U << std::min(entry.quick_crashes, 12U));
  entry.pause = clock_.after(pause, [directory = shared_from_this(), name] {
    std::unique_lock held(directory->mutex_);
    const auto waiting = directory->entries_.find(name);
    if (waiting == directory->entries_.end() || waiting->second.actor) return;
    waiting->second.pause.reset();
    directory->spawn(held, name);
  });
}

void Directory::retire(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.extract(name);
  if (entry && entry.mapped().meter->tracing()) {
    last_traces_[name] = entry.mapped().meter;
    std::erase_if(last_traces_, [&](const auto& trace) { return !trace.second->watched(clock_.uptime()); });
  }
  lock.unlock();
  if (entry) end_actor(entry.mapped().actor);
}

void Directory::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::map<std::string, Entry> entries(std::move_iterator(entries_.begin()),
                                             std::move_iterator(entries_.end()));
  entries_.clear();
  idle_.wait(lock, [this] { return users_ == 0; });
  lock.unlock();
  for (const auto& [name, entry] : entries) end_actor(entry.actor);
}

void Directory::with_actor(const std::string& name, std::optional<Incarnation> only,
                           const std::function<void(const caf::strong_actor_ptr&, Meter&)>& use) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() || !entry->second.actor || (only && *only != entry->second.incarnation)) return;
  caf::strong_actor_ptr actor = entry->second.actor;
  const std::shared_ptr<Meter> meter = entry->second.meter;
  ++users_;
  // A message that is dropped may answer its Reply, and so come back here.
  lock.unlock();
  use(actor, *meter);
  if (rigging_ != nullptr) rigging_->on_mail();
  actor.reset();
  if (--users_ != 0 || !closed_) return;
  lock.lock();
  idle_.notify_all();
}

Incarnation Directory::incarnation(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(name);
  return entry == entries_.end() ? Incarnation{} : entry->second.incarnation;
}

const caf::abstract_actor* Directory::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(name);
  return entry == entries_.end() || !entry->second.actor ? nullptr : entry->second.actor->get();
}

Incarnation Directory::fresh_incarnation() {
  const std::scoped_lock lock(mutex_);
  return {++last_.value};
}

Strings Directory::names(const std::string& prefix) const {
  const std::scoped_lock lock(mutex_);
  Strings all;
  for (const auto& [name, entry] : entries_) {
    if (name.starts_with(prefix)) all.push_back(name);
  }
  std::ranges::sort(all);
  return all;
}

std::vector<ActorSummary> Directory::summaries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ActorSummary> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) {
    const std::uint64_t handled = entry.meter->handled;
    all.push_back({.name = name,
                   .mailbox = std::max(entry.meter->sent.load(), handled) - handled,
                   .handled = handled,
                   .restarts = entry.starts - 1});
  }
  std::ranges::sort(all, {}, &ActorSummary::name);
  return all;
}

Result<Findings> Directory::trace(const std::string& name, std::uint64_t after) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = entries_.find(name); entry != entries_.end()) {
    return entry->second.meter->fetch(after, clock_.uptime());
  }
  // A replica's name goes on with its attempt, which its watcher need not know.
  const auto last = std::ranges::find_if(last_traces_, [&](const auto& trace) {
    return trace.first == name || trace.first.starts_with(name + "/");
  });
  if (last == last_traces_.end() || after == 0) return failure(Fault::NotFound, "there is no such actor");
  return last_traces_.extract(last).mapped()->fetch(after, clock_.uptime());
}

Strings Directory::children(const std::string& parent) const {
  const std::scoped_lock lock(mutex_);
  Strings all;
  for (const auto& [name, entry] : entries_) {
    if (entry.parent == parent) all.push_back(name);
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace troupe
