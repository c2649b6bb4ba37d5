#include "runtime/posix/processes.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <set>

namespace troupe {
namespace {

Path proc(pid_t pid) { return Path("/proc") / std::to_string(pid); }

std::vector<pid_t> numbered_entries(const Path& folder) {
  std::vector<pid_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const auto number = parse_integer(entry->path().filename().native())) {
      numbers.push_back(static_cast<pid_t>(*number));
    }
  }
  return numbers;
}

std::vector<Process> children_of(pid_t parent) {
  std::vector<Process> children;
  for (const pid_t thread : numbered_entries(proc(parent) / "task")) {
    const auto listed = read_file(proc(parent) / "task" / std::to_string(thread) / "children");
    for (const auto& word : split(listed.value_or(""), ' ')) {
      const auto pid = parse_integer(word);
      if (const auto child = pid ? find_process(static_cast<pid_t>(*pid)) : std::nullopt) {
        children.push_back(*child);
      }
    }
  }
  return children;
}

}  // namespace

std::optional<Process> find_process(pid_t pid) {
  const auto stat = read_file(proc(pid) / "stat");
  // The name, in parentheses, may hold anything.
  const auto name_end = stat ? stat->rfind(") ") : std::string::npos;
  if (name_end == std::string::npos) return std::nullopt;
  const Strings fields = split(std::string_view(*stat).substr(name_end + 2), ' ');
  if (fields.size() < 20) return std::nullopt;
  const auto number = [&](std::size_t index) { return parse_integer(fields[index]).value_or(0); };
  // A zombie with threads is a live program whose first thread has returned.
  if (fields[0] == "X" || (fields[0] == "Z" && number(17) <= 1)) return std::nullopt;
  return Process{.pid = pid,
                 .parent = static_cast<pid_t>(number(1)),
                 .group = static_cast<pid_t>(number(2)),
                 .session = static_cast<pid_t>(number(3)),
                 .start = number(19)};
}

std::vector<Process> all_processes() {
  std::vector<Process> processes;
  for (const pid_t pid : numbered_entries("/proc")) {
    if (const auto process = find_process(pid)) processes.push_back(*process);
  }
  return processes;
}

std::vector<Process> descendants(pid_t root) {
  // Reading all of /proc is slow on a busy machine, but some kernels do not list children.
  static const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
  std::map<pid_t, std::vector<Process>> by_parent;
  if (!kernel_lists_children) {
    for (const Process& process : all_processes()) by_parent[process.parent].push_back(process);
  }
  std::vector<Process> found;
  for (std::size_t next = 0; next <= found.size(); ++next) {
    const pid_t parent = next == 0 ? root : found[next - 1].pid;
    const auto children = kernel_lists_children ? children_of(parent) : std::exchange(by_parent[parent], {});
    found.insert(found.end(), children.begin(), children.end());
  }
  return found;
}

void signal_process(const Process& process, int signal) {
  const Fd handle(static_cast<int>(syscall(SYS_pidfd_open, process.pid, 0)));
  const auto now = find_process(process.pid);
  if (!now || now->start != process.start) return;
  if (!handle || syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) != 0) {
    kill(process.pid, signal);
  }
}

// By group, because that also reaches a process which is being forked just now.
void signal_tree(pid_t root, std::initializer_list<int> signals) {
  std::set<pid_t> groups;
  for (const Process& process : descendants(root)) {
    if (process.group != root) {
      groups.insert(process.group);
      continue;
    }
    for (const int signal : signals) signal_process(process, signal);
  }
  for (const pid_t group : groups) {
    for (const int signal : signals) killpg(group, signal);
  }
}

void freeze_tree(pid_t root) {
  // A process may leave its group between the listing and the signal, but not once it is stopped.
  for (int round = 0; round < 3; ++round) signal_tree(root, {SIGSTOP});
}

bool has_variable(pid_t pid, const std::string& variable) {
  const std::string all = '\0' + read_file(proc(pid) / "environ").value_or("");
  return all.find('\0' + variable + '\0') != std::string::npos;
}

sigset_t block_signals(std::initializer_list<int> signals) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : signals) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  return blocked;
}

// A bundle's launcher runs the loader, which is then the process's executable and has no loader of its own.
Path own_libraries() {
  std::error_code unknown;
  return getauxval(AT_BASE) != 0 ? Path()
                                 : std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
}

Path own_program() {
  if (const Path libraries = own_libraries(); !libraries.empty()) {
    return libraries.parent_path().parent_path() / "bin/troupe";
  }
  std::error_code unknown;
  std::string path = std::filesystem::read_symlink("/proc/self/exe", unknown);
  // After an upgrade, this is the new file of the same name.
  constexpr std::string_view replaced = " (deleted)";
  if (path.ends_with(replaced)) path.resize(path.size() - replaced.size());
  return path;
}

std::string boot_id() { return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or(""))); }

std::vector<char*> c_strings(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn_detached(Spawn spawn) {
  const int count = static_cast<int>(spawn.fds.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies above the targets, so that placing one descriptor cannot overwrite another.
  std::vector<Fd> copies;
  for (int target = 0; target < count; ++target) {
    if (spawn.fds[target] < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      copies.emplace_back(fcntl(spawn.fds[target], F_DUPFD_CLOEXEC, count));
      posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  std::array<char*, 1> nothing{};
  const int error =
      posix_spawn(&pid, spawn.program.c_str(), &actions, &attributes, c_strings(spawn.argv).data(),
                  spawn.keep_environment ? environ : nothing.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return system_failure("cannot start " + spawn.argv.at(0), error);
  return pid;
}

}  // namespace troupe
