#include "runtime/machine/packet_counter.hpp"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

namespace troupe {
namespace {

using Counts = std::array<std::int64_t, 2>;  // Sent and received.

// The kernel wants the parts of the union that a command does not use to be zero.
struct Request {
  bpf_attr fields;

  Request() { std::memset(&fields, 0, sizeof fields); }
  int make(bpf_cmd command) { return static_cast<int>(syscall(SYS_bpf, command, &fields, sizeof fields)); }
};

std::uint64_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

Fd make_counts() {
  Request request;
  request.fields.map_type = BPF_MAP_TYPE_ARRAY;
  request.fields.key_size = sizeof(std::uint32_t);
  request.fields.value_size = sizeof(Counts);
  request.fields.max_entries = 1;
  return Fd(request.make(BPF_MAP_CREATE));
}

// It adds a packet's length to one of the counts, and lets the packet pass.
bool count_packets(const Fd& group, const Fd& counts, bpf_attach_type direction) {
  const std::array<bpf_insn, 6> code{
      {{.code = BPF_DW, .dst_reg = BPF_REG_2, .src_reg = BPF_PSEUDO_MAP_VALUE, .imm = counts.get()},
       {.imm = direction == BPF_CGROUP_INET_EGRESS ? 0 : 8},
       {.code = BPF_LDX | BPF_MEM | BPF_W,
        .dst_reg = BPF_REG_3,
        .src_reg = BPF_REG_1,
        .off = offsetof(__sk_buff, len)},
       {.code = BPF_STX | BPF_ATOMIC | BPF_DW, .dst_reg = BPF_REG_2, .src_reg = BPF_REG_3, .imm = BPF_ADD},
       {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1},
       {.code = BPF_JMP | BPF_EXIT}}};
  Request load;
  load.fields.prog_type = BPF_PROG_TYPE_CGROUP_SKB;
  load.fields.insn_cnt = code.size();
  load.fields.insns = address_of(code.data());
  load.fields.license = address_of("");
  const Fd program(load.make(BPF_PROG_LOAD));

  Request attach;
  attach.fields.target_fd = static_cast<std::uint32_t>(group.get());
  attach.fields.attach_bpf_fd = static_cast<std::uint32_t>(program.get());
  attach.fields.attach_type = direction;
  attach.fields.attach_flags = BPF_F_ALLOW_MULTI;
  return program && attach.make(BPF_PROG_ATTACH) == 0;
}

Fd open_by_id(bpf_cmd command, std::uint32_t id) {
  Request request;
  request.fields.start_id = id;
  return Fd(request.make(command));
}

}  // namespace

// The one that `find` looks for goes last.
bool PacketCounter::attach(const Path& group) {
  if (find(group)) return true;
  const Fd folder = open_file(group, O_RDONLY | O_DIRECTORY);
  const Fd counts = make_counts();
  return folder && counts && count_packets(folder, counts, BPF_CGROUP_INET_INGRESS) &&
         count_packets(folder, counts, BPF_CGROUP_INET_EGRESS);
}

std::optional<PacketCounter> PacketCounter::find(const Path& group) {
  const Fd folder = open_file(group, O_RDONLY | O_DIRECTORY);
  std::uint32_t id = 0;
  Request query;
  query.fields.query.target_fd = static_cast<std::uint32_t>(folder.get());
  query.fields.query.attach_type = BPF_CGROUP_INET_EGRESS;
  query.fields.query.prog_ids = address_of(&id);
  query.fields.query.prog_cnt = 1;
  if (!folder || query.make(BPF_PROG_QUERY) != 0 || id == 0) return std::nullopt;

  const Fd program = open_by_id(BPF_PROG_GET_FD_BY_ID, std::exchange(id, 0));
  bpf_prog_info facts{};
  facts.nr_map_ids = 1;
  facts.map_ids = address_of(&id);
  Request ask;
  ask.fields.info.bpf_fd = static_cast<std::uint32_t>(program.get());
  ask.fields.info.info_len = sizeof facts;
  ask.fields.info.info = address_of(&facts);
  if (!program || ask.make(BPF_OBJ_GET_INFO_BY_FD) != 0 || facts.nr_map_ids != 1) return std::nullopt;

  Fd counts = open_by_id(BPF_MAP_GET_FD_BY_ID, id);
  bpf_map_info shape{};
  ask.fields.info.bpf_fd = static_cast<std::uint32_t>(counts.get());
  ask.fields.info.info_len = sizeof shape;
  ask.fields.info.info = address_of(&shape);
  const bool ours = counts && ask.make(BPF_OBJ_GET_INFO_BY_FD) == 0 && shape.type == BPF_MAP_TYPE_ARRAY &&
                    shape.value_size == sizeof(Counts);
  return ours ? std::optional(PacketCounter(std::move(counts))) : std::nullopt;
}

std::optional<Traffic> PacketCounter::read() const {
  const std::uint32_t key = 0;
  Counts counts{};
  Request request;
  request.fields.map_fd = static_cast<std::uint32_t>(counts_.get());
  request.fields.key = address_of(&key);
  request.fields.value = address_of(counts.data());
  if (request.make(BPF_MAP_LOOKUP_ELEM) != 0) return std::nullopt;
  return Traffic{.sent = {counts[0]}, .received = {counts[1]}};
}

}  // namespace troupe
