#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/model/board.hpp"
#include "runtime/model/plan.hpp"

namespace troupe {

struct MountView {
  SourceKind kind = SourceKind::Volume;
  std::string name;
  std::optional<std::string> version;
  std::optional<std::string> subpath;
  std::string path;
  std::optional<Access> access;
  bool scratch = false;
  Strings only;
};

struct HealthCheckView {
  std::optional<std::string> port;
  std::optional<std::string> path;
  std::optional<Command> command;
  Duration timeout{};
};

struct StorageView {
  Bytes used;
  std::optional<Bytes> quota;
  DiskLevel level = DiskLevel::Normal;
  DiskLevel node_level = DiskLevel::Normal;
  Bytes node_free;
  Time measured_at;
  Duration age{};
};

struct CardView {
  GpuId id;
  std::optional<std::string> model;
  std::optional<Bytes> memory;
  CardState state = CardState::Ready;
  std::optional<std::string> fault;
  std::optional<std::uint32_t> utilisation;
  std::optional<Bytes> memory_used;
  std::optional<std::uint64_t> ecc_errors;
  std::optional<std::uint64_t> last_xid;
};

const Fields& table(const MountView* type);
const Fields& table(const HealthCheckView* type);
const Fields& table(const StorageView* type);
const Fields& table(const CardView* type);

MountView view_of(const Mount& mount);
HealthCheckView view_of(const HealthCheck& check);
StorageView view_of(const Board::Storage& reading, Bytes quota, Time now);
CardView view_of(const Card& card, const std::vector<CardUse>& uses);

}  // namespace troupe
