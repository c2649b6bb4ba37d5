#include "runtime/host/port_claim.hpp"

#include <sstream>

#include "runtime/base/format.hpp"
#include "runtime/posix/sockets.hpp"

namespace troupe {
namespace {

struct Span {
  unsigned first = 0;
  unsigned end = 0;
};

// Below the range from which the kernel serves outgoing connections, since one of those could take the
// port before the program binds it.
Span candidates() {
  unsigned ephemeral = 0;
  std::istringstream(read_file("/proc/sys/net/ipv4/ip_local_port_range").value_or("")) >> ephemeral;
  constexpr unsigned first = 20000;
  return {.first = first, .end = ephemeral >= first + 4096 ? ephemeral : 65536};
}

Fd hold(Port port) { return claim_name(text("troupe/port/{}", port)); }

}  // namespace

Result<PortClaim> claim_given_port(Port port) {
  Fd held = hold(port);
  // Only the program's user may be able to bind a low one.
  if (held && (bind_tcp(in_addr{INADDR_ANY}, port.value, true) || errno == EACCES))
    return PortClaim{.port = port, .hold = std::move(held)};
  return system_failure(text("port {}", port));
}

Result<PortClaim> claim_port(std::optional<Port> agreed, Random& random) {
  if (agreed) return PortClaim{.port = *agreed, .hold = hold(*agreed)};
  static const Span span = candidates();
  const unsigned count = span.end - span.first;
  const auto start = random.below(count);
  for (unsigned tried = 0; tried < count; ++tried) {
    const Port port{static_cast<std::uint16_t>(span.first + ((start + tried) % count))};
    Fd held = hold(port);
    if (held && bind_tcp(in_addr{INADDR_ANY}, port.value, false)) {
      return PortClaim{.port = port, .hold = std::move(held)};
    }
    if (errno != EADDRINUSE) break;
  }
  return system_failure(text("no free port from {} to {}", span.first, span.end - 1));
}

}  // namespace troupe
