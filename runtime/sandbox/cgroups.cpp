#include "runtime/sandbox/cgroups.hpp"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <bit>
#include <csignal>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

// Of a line `KEY NUMBER`.
std::optional<std::int64_t> counter(const Path& file, const std::string& key) {
  const std::string lines = "\n" + read_file(file).value_or("");
  const auto start = lines.find("\n" + key + " ");
  if (start == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(lines).substr(start + key.size() + 2);
  return parse_integer(rest.substr(0, rest.find('\n')));
}

Bytes amount(const Path& file) { return {parse_integer(trim(read_file(file).value_or(""))).value_or(0)}; }

// The last run of another shim may be removing the parent just now.
bool make_group(const Path& folder) {
  for (int tries = 0; tries < 100; ++tries) {
    if (mkdir(folder.c_str(), 0755) == 0 || errno == EEXIST) return true;
    if (errno != ENOENT && errno != ENODEV) return false;
    if (mkdir(folder.parent_path().c_str(), 0755) != 0 && errno != EEXIST) return false;
  }
  return false;
}

bool write_setting(const Path& folder, const std::string& setting) {
  const auto equals = setting.find('=');
  std::string name = setting.substr(0, equals);
  const bool dispensable = name.ends_with('?');
  if (dispensable) name.pop_back();
  const std::string value = setting.substr(equals + 1);
  const Fd file = open_file(folder / name, O_WRONLY);
  return (file && write_all(file.get(), value) == value.size()) || dispensable;
}

// The first members of the kernel's `bpf_attr`, for each of the two commands.
struct LoadProgram {
  std::uint32_t type = BPF_PROG_TYPE_CGROUP_DEVICE;
  std::uint32_t length = 0;
  const bpf_insn* code = nullptr;
  const char* licence = "";
};
struct AttachProgram {
  int group = -1;
  int program = -1;
  std::uint32_t type = BPF_CGROUP_DEVICE;
  std::uint32_t flags = BPF_F_ALLOW_MULTI;
};

bool deny_devices(const Confinement& confinement) {
  const Fd group = open_file(confinement.device_group, O_RDONLY | O_DIRECTORY);
  const Fd program = load_device_filter(confinement.denied_devices);
  const AttachProgram request{.group = group.get(), .program = program.get()};
  return group && program && syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0;
}

// As a failure of the node, and not of the task.
tl::unexpected<Error> node_failure(const std::string& what) {
  return failure(Fault::Storage, system_failure(what).value().message);
}

}  // namespace

Result<> make_groups(const Confinement& confinement) {
  for (const Cgroup& group : confinement.groups) {
    if (!make_group(group.folder)) return node_failure("cannot make the control group " + group.folder);
    for (const std::string& setting : group.settings) {
      if (!write_setting(group.folder, setting))
        return node_failure(text("cannot set {} in {}", setting, group.folder));
    }
  }
  if (confinement.device_group.empty() || deny_devices(confinement)) return {};
  return node_failure("cannot keep it from other GPUs");
}

Result<> join_groups(const Confinement& confinement) {
  for (const Cgroup& group : confinement.groups) {
    // Moving one thread spares version 1 a lock that takes milliseconds.
    if (!write_setting(group.folder, "tasks=0") && !write_setting(group.folder, "cgroup.procs=0")) {
      return system_failure("cannot join the control group " + group.folder);
    }
  }
  return {};
}

pid_t fork_into(Confinement& to_join) {
  for (auto group = to_join.groups.begin(); group != to_join.groups.end(); ++group) {
    struct statfs system{};
    const Fd folder = open_file(group->folder, O_RDONLY | O_DIRECTORY);
    if (fstatfs(folder.get(), &system) != 0 || system.f_type != CGROUP2_SUPER_MAGIC) continue;
    clone_args arguments{.flags = CLONE_INTO_CGROUP,
                         .exit_signal = SIGCHLD,
                         .cgroup = static_cast<std::uint64_t>(folder.get())};
    const auto pid = static_cast<pid_t>(syscall(SYS_clone3, &arguments, sizeof arguments));
    if (pid < 0) break;
    to_join.groups.erase(group);
    return pid;
  }
  return fork();
}

void remove_groups(const Confinement& confinement) {
  for (const Cgroup& group : confinement.groups) {
    if (rmdir(group.folder.c_str()) == 0) rmdir(Path(group.folder).parent_path().c_str());
  }
}

std::optional<MemoryRecord> read_memory(const Confinement& confinement) {
  for (const Cgroup& group : confinement.groups) {
    const Path folder = group.folder;
    if (const auto kills = counter(folder / "memory.oom_control", "oom_kill")) {
      return MemoryRecord{.kills = *kills, .peak = amount(folder / "memory.max_usage_in_bytes")};
    }
    if (const auto kills = counter(folder / "memory.events", "oom_kill")) {
      // Before Linux 5.19 no peak is kept; a group that ran into its limit was there.
      const Bytes peak = amount(folder / "memory.peak");
      return MemoryRecord{
          .kills = *kills,
          .peak = !peak && counter(folder / "memory.events", "max") > 0 ? confinement.memory_limit : peak};
    }
  }
  return std::nullopt;
}

std::int64_t memory_kills() { return counter("/proc/vmstat", "oom_kill").value_or(0); }

Fd load_device_filter(const std::vector<std::uint64_t>& denied) {
  const auto load = [](std::uint8_t into, std::int16_t offset) {
    return bpf_insn{.code = BPF_LDX | BPF_MEM | BPF_W,
                    .dst_reg = static_cast<std::uint8_t>(into & 15U),
                    .src_reg = BPF_REG_1,
                    .off = offset};
  };
  const auto skip_unless = [](std::uint8_t which, unsigned value, std::int16_t count) {
    return bpf_insn{.code = BPF_JMP | BPF_JNE | BPF_K,
                    .dst_reg = static_cast<std::uint8_t>(which & 15U),
                    .off = count,
                    .imm = static_cast<std::int32_t>(value)};
  };
  const auto answer = [](std::int32_t allowed) {
    return bpf_insn{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = allowed};
  };
  const bpf_insn leave{.code = BPF_JMP | BPF_EXIT};
  // The request has the kind of device in the low half of its first word, and then the two numbers.
  std::vector<bpf_insn> code{load(BPF_REG_2, 0),
                             {.code = BPF_ALU64 | BPF_AND | BPF_K, .dst_reg = BPF_REG_2, .imm = 0xFFFF},
                             load(BPF_REG_3, 4),
                             load(BPF_REG_4, 8)};
  for (const std::uint64_t device : denied) {
    code.insert(code.end(),
                {skip_unless(BPF_REG_2, BPF_DEVCG_DEV_CHAR, 4), skip_unless(BPF_REG_3, major(device), 3),
                 skip_unless(BPF_REG_4, minor(device), 2), answer(0), leave});
  }
  code.insert(code.end(), {answer(1), leave});
  const LoadProgram request{.length = static_cast<std::uint32_t>(code.size()), .code = code.data()};
  return Fd(static_cast<int>(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request)));
}

}  // namespace troupe
