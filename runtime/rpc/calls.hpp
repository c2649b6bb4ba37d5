#pragma once

#include <capnp/rpc-twoparty.h>

#include "runtime/codec/administration.hpp"
#include "runtime/rpc/loop.hpp"

namespace troupe {

// What the RPC interfaces have in common.

inline capnp::ReaderOptions message_limit(Bytes size) {
  return {.traversalLimitInWords = static_cast<std::uint64_t>(size.value) / 8};
}

template <class Interface>
typename Interface::Client bootstrap(capnp::RpcSystem<capnp::rpc::twoparty::VatId>& rpc) {
  capnp::MallocMessageBuilder message(4);
  auto server = message.getRoot<capnp::rpc::twoparty::VatId>();
  server.setSide(capnp::rpc::twoparty::Side::SERVER);
  return rpc.bootstrap(server).template castAs<Interface>();
}

// Throws Failure if the call was refused.
template <class Results>
Results accepted(Results results) {
  if (results.hasRefusal()) throw Failure(mapping::get(results.getRefusal()));
  return results;
}

// Ends a call with the answer to `ask`: as a refusal, or as `fill` writes it.
template <class T, class Context, class Ask, class Fill>
kj::Promise<void> respond(Context context, const Ask& ask, const Fill& fill) {
  return answer_from<T>(ask).then([context, fill](const Result<T>& result) mutable {
    if (!result) {
      mapping::put(context.getResults().initRefusal(), result.error());
    } else if constexpr (std::is_void_v<T>) {
      fill(context.getResults());
    } else {
      fill(context.getResults(), *result);
    }
  });
}

// Hands the outcome of a call to `done`. `read` takes its results.
template <class T, class Call, class Read>
kj::Promise<void> relay(Call call, Read read, const Reply<T>& done) {
  return call.then(
      [read, done](auto results) { done(guarded([&] { return read(accepted(kj::mv(results))); })); },
      [done](kj::Exception&& error) { done(failure(Fault::Unavailable, reason_of(error))); });
}

}  // namespace troupe
