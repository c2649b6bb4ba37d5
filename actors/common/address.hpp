#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/replies_to.hpp>
#include <caf/typed_actor.hpp>

#include <string>
#include <type_traits>

#include "runtime/base/reply.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/probe.hpp"

namespace troupe {

// Carries a plain struct as a CAF message. It never leaves the process, so CAF need not serialise it.
template <class Message>
struct Mail {
  Message content;
};

// Makes an actor throw, to exercise its restart.
struct Crash {};

// Every actor answers this, with its state in words.
struct Inspect {
  Reply<Findings> done;
};

// The interface of a typed actor.
template <class... Messages>
struct Accepts {
  using Handle = caf::typed_actor<caf::reacts_to<Mail<Crash>>, caf::reacts_to<Mail<Inspect>>,
                                  caf::reacts_to<Mail<Messages>>...>;
};

// An actor's name, such as `task/7`. It stays the same across restarts.
template <class Interface>
struct Address {
  std::string name;
};

// For the parent of an actor that crashed.
struct Down {
  std::string child;
};

// An actor's note to itself to act on what has changed, once its mailbox has been worked off.
struct Flush {};

// The process is about to shut down. Answered once a long lease has reached the replicas that need one.
struct Part {
  Reply<> done;
};

// Its note to itself that a pause is over.
struct Retry {};

}  // namespace troupe

template <class Message>
struct caf::allowed_unsafe_message_type<troupe::Mail<Message>> : std::true_type {};
