#include "runtime/model/exit_text.hpp"

#include <cstring>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

std::string how_it_ended(const Exit& exit) {
  switch (exit.kind) {
    case ExitKind::Exited: return text("exited with status {}", exit.number);
    case ExitKind::Signaled: {
      const char* name = sigabbrev_np(exit.number);
      return name != nullptr ? text("was ended by SIG{}", name) : text("was ended by signal {}", exit.number);
    }
    case ExitKind::StartFailed: return "could not start: " + printable(exit.message);
    case ExitKind::NeverStarted: return "was never started";
    case ExitKind::Lost: break;
  }
  return "was lost: " + printable(exit.message);
}

}  // namespace

std::string describe(const Exit& exit) {
  if (reason_of(exit.obstacle) == Reason::HealthCheck) return printable(exit.message);
  if (exit.out_of_memory && exit.memory_peak) {
    return text(
        "ran out of memory: its peak was {}, {}", exit.memory_peak,
        exit.memory_limit ? text("and its limit is {}", exit.memory_limit) : "and the node had no more");
  }
  if (exit.out_of_memory) return how_it_ended(exit) + ", most likely by the kernel for lack of memory";
  return how_it_ended(exit) + (exit.stopped && exit.code() ? " when told to stop" : "");
}

Exit failed_start(const Error& error, Time now) {
  return {.kind = error.fault == Fault::Storage ? ExitKind::Lost : ExitKind::StartFailed,
          .time = now,
          .message = error.message};
}

std::string last_line(const Exit& exit) {
  if (!exit.code() || exit.obstacle != Obstacle::None) return "";
  // Frameworks end their reports with rules of dashes or equals signs, which say nothing.
  const auto end = exit.message.find_last_not_of(" \t\r\n=-*");
  if (end == std::string::npos) return "";
  const std::string_view kept = std::string_view(exit.message).substr(0, end + 1);
  const std::string_view line = trim(kept.substr(kept.find_last_of("\r\n") + 1));
  constexpr std::size_t longest = 300;
  return line.size() > longest ? "…" + printable(line.substr(line.size() - longest)) : printable(line);
}

}  // namespace troupe
