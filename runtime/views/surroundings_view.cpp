#include "runtime/views/surroundings_view.hpp"

#include <algorithm>

namespace troupe {

const Fields& table(const MountView* /*type*/) {
  using T = MountView;
  static const auto fields =
      Table<T>("Mount", Side::Output)
          .field<&T::kind>("kind", "What is mounted.")
          .field<&T::name>("name", "Its name.")
          .field<&T::version>("version", "Of a dataset or a model, as it was chosen at submission.")
          .field<&T::subpath>("subpath", "A folder within it.")
          .field<&T::path>("path", "Where replicas see it.")
          .field<&T::access>("access", "Null until the cluster has decided.")
          .field<&T::scratch>("scratch", "It is no volume, but a folder that starts empty in each replica.")
          .field<&T::only>("only", "The roles and init steps that have it; all, if empty.");
  return fields;
}

const Fields& table(const HealthCheckView* /*type*/) {
  using T = HealthCheckView;
  static const auto fields = Table<T>("HealthCheck", Side::Output)
                                 .field<&T::port>("port", "Its name.")
                                 .field<&T::path>("path", "What is asked for.")
                                 .field<&T::command>("command", "In place of those.")
                                 .field<&T::timeout>("timeout", "Seconds for which it may fail.");
  return fields;
}

const Fields& table(const StorageView* /*type*/) {
  using T = StorageView;
  static const auto fields =
      Table<T>("Storage", Side::Output)
          .field<&T::used>("used",
                           "Bytes of ephemeral storage: its writable layer, scratch folder, upload and log.")
          .field<&T::quota>("quota", "Bytes; null for no limit.")
          .field<&T::level>("level", "Warning from 80% of the quota; Critical leads to eviction.")
          .field<&T::node_level>("node_level", "Of its node's disk. At Critical the node takes no new work.")
          .field<&T::node_free>("node_free", "Bytes that can still be written there.")
          .field<&T::measured_at>("measured_at", "When all this was read.")
          .field<&T::age>("age", "Seconds since then.");
  return fields;
}

const Fields& table(const CardView* /*type*/) {
  using T = CardView;
  static const auto fields =
      Table<T>("Card", Side::Output)
          .field<&T::id>("id", "Its number on the node.")
          .field<&T::model>("model", "As the driver names it.")
          .field<&T::memory>("memory", "Bytes.")
          .field<&T::state>("state", "Foreign is in use by a process that is none of Troupe's.")
          .field<&T::fault>("fault", "Why it has left the pool.")
          .field<&T::utilisation>("utilisation", "Percent.")
          .field<&T::memory_used>("memory_used", "Bytes.")
          .field<&T::ecc_errors>("ecc_errors", "Uncorrected ones, since the driver was loaded.")
          .field<&T::last_xid>("last_xid", "Since its agent started; also one that was a program's fault.");
  return fields;
}

MountView view_of(const Mount& mount) {
  return {.kind = mount.kind,
          .name = mount.name,
          .version = if_any(mount.version),
          .subpath = if_any(mount.subpath),
          .path = mount.path,
          .access = mount.access,
          .scratch = mount.scratch,
          .only = mount.only};
}

HealthCheckView view_of(const HealthCheck& check) {
  return {.port = if_any(check.port),
          .path = if_any(check.path),
          .command = check.command.empty() ? std::nullopt : std::optional(check.command),
          .timeout = check.timeout};
}

StorageView view_of(const Board::Storage& reading, Bytes quota, Time now) {
  const StorageUse& use = reading.use;
  return {
      .used = use.used,
      .quota = quota ? std::optional(quota) : std::nullopt,
      .level = level_of(use, quota),
      .node_level = level_of({.size = use.disk_size, .free = use.disk_free}),
      .node_free = use.disk_free,
      .measured_at = reading.measured_at,
      .age = std::chrono::round<std::chrono::milliseconds>(std::max(now - reading.measured_at, Duration{}))};
}

CardView view_of(const Card& card, const std::vector<CardUse>& uses) {
  const auto found = std::ranges::find(uses, card.id, &CardUse::id);
  const CardUse use = found == uses.end() ? CardUse{} : *found;
  return {.id = card.id,
          .model = if_any(card.model),
          .memory = card.memory ? std::optional(card.memory) : std::nullopt,
          .state = card.state,
          .fault = if_any(card.fault),
          .utilisation = use.percent,
          .memory_used = use.memory,
          .ecc_errors = use.ecc_errors,
          .last_xid = use.last_xid};
}

}  // namespace troupe
