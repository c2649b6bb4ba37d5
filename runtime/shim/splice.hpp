#pragma once

#include <deque>

#include "runtime/base/time.hpp"
#include "runtime/posix/frames.hpp"
#include "runtime/shim/masker.hpp"

namespace troupe {

// Moves bytes between a session's frames and the descriptors of a command or a connection. It reads from
// one side only when the other has taken what was read before.
class Splice {
 public:
  struct Ends {
    Fd input;
    Fd output;
    Fd error_output;
  };

  // `signals` is a descriptor that cuts a step short when it is readable.
  Splice(const Fd& frames, const Fd& signals, Ends ends, const Strings& masked = {});

  // Waits until something can be moved, and moves it. Whether there was anything.
  bool step(std::optional<Duration> patience = std::nullopt);
  void send(SessionFrame frame) { outbox_.push_back(std::move(frame)); }
  void close_ends();

  [[nodiscard]] bool client_gone() const { return client_gone_; }
  [[nodiscard]] bool sending() const { return !outbox_.empty(); }
  [[nodiscard]] bool input_open() const { return static_cast<bool>(ends_.input); }
  [[nodiscard]] bool output_open() const { return ends_.output || ends_.error_output; }
  [[nodiscard]] bool output_broke() const { return output_broke_; }

 private:
  void take_frame();
  void end_input();
  void write_input(bool unread);
  void read_output(Fd& output, FrameKind kind);
  void flush();

  const Fd& frames_;
  const Fd& signals_;
  Ends ends_;
  Masker masker_;
  std::string inbox_;
  std::deque<SessionFrame> outbox_;
  bool repeats_end_ = false;
  bool client_gone_ = false;
  bool output_broke_ = false;
};

}  // namespace troupe
