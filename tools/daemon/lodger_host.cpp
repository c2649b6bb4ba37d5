#include "tools/daemon/lodger_host.hpp"

namespace troupe {

namespace {

constexpr Duration moment = 250ms;

}  // namespace

void LodgerHost::attach(const RunKey& run, std::function<void(RunStatus)> observe) {
  inner().attach(run, [this, run, observe = std::move(observe)](const RunStatus& status) {
    if (!status.started || !status.exit || status.exit->stopped) {
      observe(status);
      return;
    }
    held_[run] = thread_.after(moment, [this, observe, status, exit = *status.exit] {
      RunStatus judged = status;
      judged.exit.emplace(exit).stopped = exit.time + moment >= signalled_at_.load();
      observe(judged);
    });
  });
}

void LodgerHost::discard(const RunKey& run, Reply<> done) {
  thread_.post([this, run] { held_.erase(run); });
  inner().discard(run, std::move(done));
}

}  // namespace troupe
