#include "runtime/shim/splice.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <array>

namespace troupe {
namespace {

constexpr Duration end_interval = 100ms;

pollfd watch(const Fd& fd, bool wanted, short events) { return {wanted ? fd.get() : -1, events, 0}; }

}  // namespace

Splice::Splice(const Fd& frames, const Fd& signals, Ends ends, const Strings& masked)
    : frames_(frames), signals_(signals), ends_(std::move(ends)), masker_(masked) {
  for (const int fd : {frames_.get(), ends_.input.get(), ends_.output.get(), ends_.error_output.get()}) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
  }
}

bool Splice::step(std::optional<Duration> patience) {
  if (repeats_end_) patience = std::min(patience.value_or(end_interval), end_interval);
  const auto traffic = static_cast<short>((inbox_.empty() ? POLLIN : 0) | (sending() ? POLLOUT : 0));
  std::array fds{watch(frames_, true, traffic), watch(ends_.input, !inbox_.empty(), POLLOUT),
                 watch(ends_.output, !sending(), POLLIN), watch(ends_.error_output, !sending(), POLLIN),
                 watch(signals_, true, POLLIN)};
  const int ready = poll(fds.data(), fds.size(), patience ? static_cast<int>(*patience / 1ms) : -1);
  if ((fds[0].revents & POLLIN) != 0) take_frame();
  if ((fds[0].revents & (POLLHUP | POLLERR)) != 0) client_gone_ = true;
  if (ready == 0 && repeats_end_ && inbox_.empty()) end_input();
  if (!inbox_.empty()) write_input((fds[1].revents & (POLLHUP | POLLERR)) != 0);
  if (fds[2].revents != 0) read_output(ends_.output, FrameKind::Output);
  if (fds[3].revents != 0) read_output(ends_.error_output, FrameKind::ErrorOutput);
  flush();
  return ready != 0;
}

void Splice::close_ends() {
  ends_ = {};
  inbox_.clear();
}

void Splice::take_frame() {
  auto frame = receive_frame(frames_);
  if (!frame) {
    client_gone_ = errno != EAGAIN;
  } else if (frame->kind == FrameKind::Input && ends_.input) {
    inbox_ = std::move(frame->payload);
  } else if (frame->kind == FrameKind::End) {
    end_input();
  } else if (const auto size = window_size_in(*frame)) {
    const winsize window{.ws_row = size->rows, .ws_col = size->columns};
    ioctl(ends_.output.get(), TIOCSWINSZ, &window);
  }
}

void Splice::end_input() {
  // A terminal has only a key for this, which one read uses up and a change of mode loses.
  termios modes{};
  repeats_end_ = tcgetattr(ends_.input.get(), &modes) == 0;
  if (repeats_end_) {
    inbox_ = static_cast<char>(modes.c_cc[VEOF]);
    return;
  }
  shutdown(ends_.input.get(), SHUT_WR);
  ends_.input = {};
}

void Splice::write_input(bool unread) {
  const ssize_t count = write(ends_.input.get(), inbox_.data(), inbox_.size());
  if (count >= 0) {
    inbox_.erase(0, static_cast<std::size_t>(count));
  } else if (errno != EAGAIN) {
    inbox_.clear();
    ends_.input = {};
  } else if (unread) {
    inbox_.clear();
  }
}

void Splice::read_output(Fd& output, FrameKind kind) {
  std::string bytes(largest_payload, '\0');
  const ssize_t count = read(output.get(), bytes.data(), bytes.size());
  if (count > 0) {
    bytes.resize(static_cast<std::size_t>(count));
    // Each piece by itself: to keep a letter back would break a terminal's echo.
    send({.kind = kind, .payload = masker_.pass(bytes, true)});
  } else if (count == 0 || errno != EAGAIN) {
    output_broke_ = count < 0;
    output = {};
  }
}

void Splice::flush() {
  while (sending() && send_frame(frames_, outbox_.front().kind, outbox_.front().payload)) outbox_.pop_front();
  if (sending() && errno != EAGAIN) client_gone_ = true;
}

}  // namespace troupe
