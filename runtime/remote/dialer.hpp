#pragma once

#include <kj/compat/tls.h>

#include <set>

#include "runtime/link/receiver.hpp"
#include "runtime/remote/channel.hpp"
#include "runtime/remote/uplink.hpp"

namespace troupe {

// Keeps a session with a controller, for as long as one will have it. It runs on the uplink's thread.
class Dialer {
 public:
  // A session, and the calls that end with it.
  struct Line {
    schema::Session::Client session;
    FrameSender frames;
    QuietTasks calls;
  };

  // `scope` is the thread's, or a fiber's.
  Dialer(kj::AsyncIoContext& io, kj::WaitScope& scope, UplinkOptions options, Receiver& receiver,
         kj::Promise<void> closed);

  // Returns when the uplink is closed, or the controller has refused it for good.
  void run();
  // Null between sessions.
  [[nodiscard]] Line* line() const { return line_; }

 private:
  class Call;

  template <class T>
  T wait(kj::Promise<T> promise, Duration most);
  void pause(Duration time);
  kj::Timer& timer();
  bool try_controller(const HostPort& address);
  void join(const HostPort& address, const Credential& token);
  void converse(const HostPort& address);
  Duration renew(schema::Session::Client& session);
  void complain(const HostPort& address, const std::string& problem);

  kj::AsyncIoContext& io_;
  kj::WaitScope& scope_;
  UplinkOptions options_;
  Receiver& receiver_;
  bool closed_ = false;
  kj::ForkedPromise<void> closing_;
  std::uint64_t instance_;
  Duration patience_ = 5s;
  kj::Own<kj::TlsContext> tls_;  // For its own certificate. It takes longer to make than a handshake.
  Line* line_ = nullptr;
  bool had_session_ = false;
  bool queued_before_ = false;        // For a handshake, since the last session.
  std::set<std::string> complaints_;  // Since the last session.
};

}  // namespace troupe
