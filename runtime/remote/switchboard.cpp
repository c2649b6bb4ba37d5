#include "runtime/remote/switchboard.hpp"

#include <sys/prctl.h>

#include <deque>

#include "runtime/remote/dialer.hpp"
#include "runtime/rpc/quiet_hang_ups.hpp"

namespace troupe {

class Switchboard::Parts {
 public:
  Link& add(UplinkOptions options) {
    const std::scoped_lock lock(mutex_);
    End& end = ends_.emplace_back(jobs_);
    jobs_.post([this, &end, options = std::move(options)] { dial_(end, options); });
    return end;
  }

  void close() {
    jobs_.close();
    if (thread_.joinable()) thread_.join();
  }

 private:
  class End final : public Link {
   public:
    explicit End(JobQueue& jobs) : jobs_(jobs) {}

    void send(std::string message) override {
      jobs_.post([this, message = std::move(message)] {
        if (Dialer::Line* line = dialer != nullptr ? dialer->line() : nullptr) {
          line->frames.send(line->session, message);
        }
      });
    }
    void listen(std::function<void(std::string)> receive) override { receiver.set(std::move(receive)); }

    Receiver receiver;
    Dialer* dialer = nullptr;

   private:
    JobQueue& jobs_;
  };

  void run() {
    constexpr std::size_t stack_size = std::size_t{256} << 10U;
    prctl(PR_SET_NAME, "switchboard");
    const QuietHangUps quiet;
    auto io = kj::setupAsyncIo();
    auto closing = jobs_.run().fork();
    kj::Vector<kj::Promise<void>> fibers;
    dial_ = [&](End& end, const UplinkOptions& options) {
      auto fiber = kj::startFiber(stack_size, [&io, &closing, &end, options](kj::WaitScope& scope) {
        Dialer dialer(io, scope, options, end.receiver, closing.addBranch());
        end.dialer = &dialer;
        KJ_DEFER(end.dialer = nullptr);
        dialer.run();
      });
      fibers.add(fiber.eagerlyEvaluate(nullptr));
    };
    closing.addBranch().wait(io.waitScope);
    kj::joinPromises(fibers.releaseAsArray()).wait(io.waitScope);
  }

  JobQueue jobs_;
  std::mutex mutex_;
  std::deque<End> ends_;
  std::function<void(End&, const UplinkOptions&)> dial_;  // Only on the thread.
  std::jthread thread_{[this] { run(); }};
};

Switchboard::Switchboard() : parts_(std::make_unique<Parts>()) {}
Switchboard::~Switchboard() { close(); }

Link& Switchboard::add(UplinkOptions options) { return parts_->add(std::move(options)); }
void Switchboard::close() { parts_->close(); }

}  // namespace troupe
