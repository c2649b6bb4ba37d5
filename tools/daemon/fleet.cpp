#include "tools/daemon/fleet.hpp"

#include <deque>
#include <semaphore>
#include <set>

#include "actors/system/system.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/version.hpp"
#include "runtime/memory/timer_host.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/remote/switchboard.hpp"
#include "tools/daemon/process.hpp"

namespace troupe {

namespace {

constexpr std::uint32_t gpus_of_node = 8;
// They share one thread, and a handshake that waits for thousands of others times out.
constexpr std::ptrdiff_t most_joining = 32;

Profile profile_of(std::uint32_t number, const PoolName& pool) {
  // Addresses that are set aside for benchmarks, by RFC 2544.
  Profile profile{
      .pool = pool,
      .address = text("198.18.{}.{}", (number >> 8U) & 255U, number & 255U),
      .capacity = {.cpus = one_cpu * 64, .memory = one_gibibyte * 512, .disk = one_gibibyte * 1024},
      .version = std::string(version())};
  for (GpuId gpu; gpu.value < gpus_of_node; ++gpu.value) {
    profile.capacity.gpus.push_back({.id = gpu, .simulated = true});
  }
  return profile;
}

}  // namespace

void run_fleet(const FleetOptions& options, const std::function<void(const std::string&)>& say) {
  Requests requests;
  raise_descriptor_limit();
  std::counting_semaphore<> joining(most_joining);
  std::set<NodeName> joined;
  SystemClock clock;
  std::deque<TimerHost> hosts;
  Switchboard links;
  System system(clock);
  const Lifetime halted = on_drop([&] {
    links.close();
    clock.stop();
  });

  const auto connected = [&](const NodeName& name) {
    if (!joined.insert(name).second) return;
    joining.release();
    if (joined.size() == options.count) say(text("{} joined.", counted(joined.size(), "simulated agent")));
  };
  const auto ending = [&] { return requests.wait(0ms) != Requests::Kind::None; };
  const Epoch epoch{static_cast<std::uint64_t>(wall_time().time_since_epoch() / 1ms)};
  for (std::uint32_t number = options.first; number < options.first + options.count && !ending();) {
    if (!joining.try_acquire_for(100ms)) continue;
    const NodeName name{text("sim{}", number)};
    Link& link =
        links.add({.controllers = {options.controller},
                   .name = name,
                   .pool = options.pool,
                   .own = {.key = new_key()},
                   .token = options.token,
                   .keep = [](const Credential& /*issued*/) {},
                   .connected = [connected, name](const HostPort& /*to*/,
                                                  const std::string& /*from*/) { connected(name); },
                   .refused = [&](Error error) { requests.ask_down(std::move(error)); },
                   .probe = std::bind_front(&System::probe, &system),
                   .spawn =
                       [](const RunKey& /*run*/, const SessionRequest& /*request*/, const Reply<Fd>& done) {
                         done(failure(Fault::Conflict, "its node is simulated, and has no processes"));
                       }});
    system.run_agent({.name = name,
                      .epoch = epoch,
                      .host = &hosts.emplace_back(clock),
                      .link = &link,
                      .remote = true,
                      .profile = profile_of(number++, options.pool)});
  }
  while (requests.wait(1h) == Requests::Kind::None) {
  }
  if (const auto refusal = requests.error()) throw Failure(*refusal);
}

}  // namespace troupe
