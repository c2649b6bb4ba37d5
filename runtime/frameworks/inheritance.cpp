#include "runtime/frameworks/inheritance.hpp"

#include <algorithm>

namespace troupe {
namespace {

constexpr auto dropped_prefixes =
    name_list("TROUPE_", "SLURM_", "KUBERNETES_", "TORCHELASTIC_", "SSH_", "XDG_SESSION_", "DBUS_", "TMUX");

constexpr auto dropped_names = name_list(
    // The login and the machine.
    "_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR",
    "TERM", "COLUMNS", "LINES", "STY", "GPG_TTY", "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES",
    // The job that the submitter may itself be a part of.
    "RANK", "LOCAL_RANK", "NODE_RANK", "GROUP_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "MASTER_ADDR",
    "MASTER_PORT");

}  // namespace

StringMap inheritable(StringMap env) {
  std::erase_if(env, [](const auto& variable) {
    const std::string& name = variable.first;
    return std::ranges::count(dropped_names, name) != 0 ||
           std::ranges::any_of(dropped_prefixes,
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
  });
  return env;
}

}  // namespace troupe
