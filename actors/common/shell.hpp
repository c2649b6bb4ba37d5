#pragma once

#include <caf/actor_system.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include <optional>
#include <stdexcept>

#include "actors/common/directory.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/reply.hpp"
#include "runtime/logging/log.hpp"

namespace troupe {

// An actor's way to the others and to its own future. What it hands to ports and timers reaches only this
// incarnation, so a restarted actor never gets answers to questions that it did not ask.
template <class Interface>
class Self {
 public:
  Self(std::shared_ptr<Directory> directory, Address<Interface> address, Incarnation incarnation)
      : directory_(std::move(directory)), address_(std::move(address)), incarnation_(incarnation) {}

  [[nodiscard]] Directory& directory() const { return *directory_; }
  [[nodiscard]] const std::string& name() const { return address_.name; }
  [[nodiscard]] Incarnation incarnation() const { return incarnation_; }
  [[nodiscard]] Time now() const { return directory_->clock().now(); }

  [[nodiscard]] Uptime uptime() const { return directory_->clock().uptime(); }

  // In a simulation it may throw, so a callback that a destructor can run sends through `directory`.
  template <class Other, class Message>
  void send(const Address<Other>& to, Message message) const {
    if (const Rigging* rigging = directory_->rigging()) rigging->before_send();
    directory_->send(to, std::move(message));
  }

  template <class Message>
  void tell_self(Message message) const {
    directory_->send(address_, std::move(message), incarnation_);
  }

  // A function that wraps its argument in a Message for this actor.
  template <class Message>
  [[nodiscard]] auto callback() const {
    return [self = *this](auto... content) { self.tell_self(Message{std::move(content)...}); };
  }

  // For a Message whose one field is a `result`.
  template <class Message>
  [[nodiscard]] auto reply() const {
    return Reply<typename decltype(Message::result)::value_type>(callback<Message>());
  }

  template <class Message>
  [[nodiscard]] Lifetime after(Duration delay) const {
    return directory_->clock().after(delay, callback<Message>());
  }

  void warn(const std::string& problem) const { log_warning(name() + ": " + problem); }
  void retire() const { directory_->retire(name()); }

 private:
  std::shared_ptr<Directory> directory_;
  Address<Interface> address_;
  Incarnation incarnation_;
};

// Sends at most one Flush at a time, so that a burst of changes is acted on once.
class FlushLater {
 public:
  template <class Interface>
  void request(const Self<Interface>& self) {
    if (!std::exchange(requested_, true)) self.tell_self(Flush{});
  }
  void arrived() { requested_ = false; }

 private:
  bool requested_ = false;
};

namespace detail {

template <class Shell>
struct ShellHolder {
  std::unique_ptr<Shell> shell;
  std::shared_ptr<Meter> meter;
  const Clock* clock = nullptr;
};

inline caf::error report_crash(const std::string& name, const std::exception_ptr& thrown,
                               const Rigging* rigging) {
  const auto outcome = guarded([&] { std::rethrow_exception(thrown); });
  log_warning(text("{} crashed, and will be restarted: {}", name, outcome.error().message));
  if (rigging != nullptr) rigging->on_crash(name, outcome.error().message);
  return caf::sec::runtime_error;
}

template <class Message>
void count(Meter& meter, const Clock& clock, const Message& message) {
  ++meter.handled;
  if (!meter.tracing()) return;
  TraceLine line{.time = clock.now(), .message = short_name(typeid(Message))};
  if constexpr (requires { trace_of(message); }) {
    line.detail = trace_of(message);
  } else if constexpr (requires { message.result.error(); }) {
    if (!message.result) line.detail = message.result.error().message;
  }
  meter.record(std::move(line), clock.uptime());
}

}  // namespace detail

// Runs a Shell as a CAF typed actor: a class that is made from its Self and `arguments`, and has an `on`
// for each message of its interface, and `facts` about its state.
template <class Shell, class... Messages, class... Arguments>
void start_actor(Directory& directory, const Address<Accepts<Messages...>>& address,
                 const std::string& parent, const Arguments&... arguments) {
  using Interface = Accepts<Messages...>;
  using Handle = typename Interface::Handle;
  using Actor = typename Handle::template stateful_base<detail::ShellHolder<Shell>>;
  if (directory.incarnation(address.name) != Incarnation{}) return;
  directory.start(
      address.name, parent,
      [=, &directory](caf::actor_system& system, Incarnation incarnation,
                      const std::shared_ptr<Meter>& meter) {
        // As an argument, since CAF 0.17 dereferences a null pointer when it is given none.
        const Self<Interface> own(directory.shared_from_this(), address, incarnation);
        return caf::actor_cast<caf::strong_actor_ptr>(system.spawn(
            [=](Actor* actor, const Self<Interface>& self) -> typename Handle::behavior_type {
              actor->set_exception_handler(
                  [name = self.name(), rigging = self.directory().rigging()](std::exception_ptr& thrown) {
                    return detail::report_crash(name, thrown, rigging);
                  });
              actor->state.shell = std::make_unique<Shell>(self, arguments...);
              // Every handler of every actor keeps a copy of what it captures.
              detail::ShellHolder<Shell>* held = &actor->state;
              held->meter = meter;
              held->clock = &self.directory().clock();
              return {[](Mail<Crash>& /*mail*/) -> void { throw std::runtime_error(planned_crash); },
                      [held](Mail<Inspect>& mail) {
                        ++held->meter->handled;
                        mail.content.done(Findings{.state = held->shell->facts()});
                      },
                      [held](Mail<Messages>& mail) {
                        detail::count(*held->meter, *held->clock, mail.content);
                        held->shell->on(std::move(mail.content));
                      }...};
            },
            own));
      });
}

// For `facts`.
template <class T>
std::string fact(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? fact(*value) : "none";
  } else if constexpr (requires { value.begin()->value; }) {
    Strings parts;
    parts.reserve(value.size());
    for (const auto& each : value) parts.push_back(fact(each));
    return parts.empty() ? "none" : abridged(parts, 50);
  } else {
    return text("{}", value);
  }
}

}  // namespace troupe
