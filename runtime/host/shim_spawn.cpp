#include "runtime/host/shim_spawn.hpp"

#include <unistd.h>

#include "runtime/codec/codec.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/posix/sockets.hpp"

// The linker names these after the file that it embeds.
extern const char shim_image_begin asm("_binary_troupe_shim_start");
extern const char shim_image_end asm("_binary_troupe_shim_end");

namespace troupe {

Result<SpawnedShim> spawn_shim(const Launch& launch, const RunFolder& folder, const Path& log_root,
                               const std::vector<Fd>& holds) {
  // Run from memory, the shim works where the home is mounted noexec, and outlives an upgrade.
  static const Fd image = memory_file("troupe-shim", {&shim_image_begin, &shim_image_end});
  const Fd instructions = memory_file("launch", encode(launch));
  if (!image || !instructions) return system_failure("cannot load the shim");
  const Fd control = listen_unix(folder.control(), SOCK_SEQPACKET);
  Fd connection = control ? connect_unix(folder.control(), SOCK_SEQPACKET | SOCK_NONBLOCK) : Fd();
  if (!connection) return system_failure("cannot create " + folder.control().string());
  std::vector<int> fds{-1, -1, -1, instructions.get(), control.get(), image.get()};
  for (const Fd& hold : holds) fds.push_back(hold.get());
  const auto pid = spawn_detached({.program = "/proc/self/fd/" + std::to_string(ImageFd),
                                   .argv = {"troupe-shim", folder.path(), log_root},
                                   .fds = fds});
  if (!pid) return failure(pid.error());
  return SpawnedShim{.pid = *pid, .connection = std::move(connection)};
}

}  // namespace troupe
