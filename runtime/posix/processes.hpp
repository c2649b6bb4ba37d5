#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/text.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  std::int64_t start = 0;  // In ticks since boot; it tells two users of one pid apart.
};

// A process that has ended and only waits to be reaped counts as gone.
std::optional<Process> find_process(pid_t pid);
std::vector<Process> all_processes();
std::vector<Process> descendants(pid_t root);

// Does nothing if the pid now belongs to another process.
void signal_process(const Process& process, int signal);
// To every descendant of `root`, which must not share its process group with any other process.
void signal_tree(pid_t root, std::initializer_list<int> signals);
// Stops them all, also those that are being forked meanwhile.
void freeze_tree(pid_t root);
// Whether it started with this `NAME=VALUE`.
bool has_variable(pid_t pid, const std::string& variable);

// For this thread and those that it starts. The set is for sigwait or signalfd.
sigset_t block_signals(std::initializer_list<int> signals);

std::string boot_id();

// The file that starts this program again. In a bundle with libraries of its own, that is its launcher.
Path own_program();
// Of a bundle; empty for an ordinary installation.
Path own_libraries();

// For exec; valid while `words` is.
std::vector<char*> c_strings(Strings& words);

struct Spawn {
  Path program;
  Strings argv;
  std::vector<int> fds;  // They become 0, 1, 2 and so on; -1 is /dev/null. All others are closed.
  bool keep_environment = false;
};

// In a session of its own, with default signals.
Result<pid_t> spawn_detached(Spawn spawn);

}  // namespace troupe
