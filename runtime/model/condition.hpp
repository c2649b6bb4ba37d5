#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// The state of a machine, and of what its replicas have put on its disk.

enum class DiskLevel : std::uint8_t { Normal, Warning, Critical };
constexpr auto names(DiskLevel /*tag*/) { return name_list("Normal", "Warning", "Critical"); }

struct DiskSpace {
  Bytes size;
  Bytes free;
};

// A disk leaves Critical only with some room to spare.
DiskLevel level_of(DiskSpace disk, DiskLevel before = DiskLevel::Normal);

// Foreign is in use by a process that is none of Troupe's.
enum class CardState : std::uint8_t { Ready, Foreign, Failed };
constexpr auto names(CardState /*tag*/) { return name_list("Ready", "Foreign", "Failed"); }

// A real GPU.
struct Card {
  GpuId id;
  std::string model;
  Bytes memory;
  CardState state = CardState::Ready;
  std::string fault;

  friend bool operator==(const Card&, const Card&) = default;
};

// What changes rarely, and is stored.
struct Condition {
  std::vector<Card> cards;
  DiskLevel disk = DiskLevel::Normal;
  Strings unenforced;    // Of cpu, memory and gpus: the limits that the agent cannot enforce,
  std::string obstacle;  // and why.

  friend bool operator==(const Condition&, const Condition&) = default;

  [[nodiscard]] std::vector<GpuId> cards_that_are(CardState state) const;
};

// What changes all the time, and is not stored.
struct CardUse {
  GpuId id;
  std::optional<std::uint32_t> percent;
  std::optional<Bytes> memory;
  std::optional<std::uint64_t> ecc_errors;  // Uncorrected, since the driver was loaded.
  std::optional<std::uint64_t> last_xid;

  friend bool operator==(const CardUse&, const CardUse&) = default;
};

// A run's ephemeral storage.
struct StorageUse {
  Uptime measured_at;
  Bytes used;
  Bytes disk_size;
  Bytes disk_free;
  std::string over_quota;  // A folder that it mounts and that has outgrown its quota, in words.

  friend bool operator==(const StorageUse&, const StorageUse&) = default;
};

// Critical calls for eviction: it is past its quota, or has filled most of a disk that is short.
DiskLevel level_of(const StorageUse& use, Bytes quota);

}  // namespace troupe
