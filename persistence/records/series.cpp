#include "persistence/records/series.hpp"

#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"

namespace troupe {
namespace {

// Folding shares the store's thread with everything else, so it goes in pieces of about this many records.
constexpr std::size_t folding_size = 1000;

std::string prefix_of(SegmentId segment) {
  return keys::series + std::string(1, static_cast<char>(segment.tier)) +
         keys::number(static_cast<std::uint64_t>(segment.number));
}

std::string task_part(TaskId task) { return "t" + keys::number(task.value); }

Time time_in(std::string_view key) { return Time{Duration{keys::last_number(key)}}; }

bool belongs(const Snapshot& snapshot, const Datum& datum) {
  if (!datum.run) return true;
  const RunKey& run = *datum.run;
  if (!datum.node) return snapshot.get(keys::state(run.task)).has_value();
  const auto replica =
      read_record<Replica>(snapshot, keys::replicas(run.task, run.attempt) + keys::number(run.replica.value));
  return replica && replica->slot.node == *datum.node;
}

class Writer {
 public:
  Writer(const Snapshot& snapshot, const MetricsSettings& settings)
      : snapshot_(snapshot), settings_(settings), stored_(read_series_state(snapshot)), state_(stored_) {}

  bool add(std::size_t tier, std::string_view name, Time from, std::string usage) {
    const SegmentId segment{.tier = tier, .number = tier_rules.at(tier).segment_at(from)};
    std::string key = prefix_of(segment).append(name).append(keys::moment(from));
    if (!make_room(state_, segment, {static_cast<std::int64_t>(key.size() + usage.size())}, settings_,
                   dropped_))
      return false;
    batch_.push_back({.key = std::move(key), .value = std::move(usage)});
    return true;
  }

  // Whether there is more to do. Data from `settled` on may still be on their way.
  bool tidy(Time now, Time settled) {
    expire(state_, now, settings_, dropped_);
    if (const auto segment = next_to_fold(state_, settled)) fold(*segment);
    return next_to_fold(state_, settled).has_value();
  }

  Batch finish() {
    for (const SegmentId segment : dropped_) batch_.push_back({.key = prefix_of(segment), .sweeping = true});
    if (state_ != stored_) batch_.push_back({.key = keys::series_state, .value = encode(state_)});
    return std::move(batch_);
  }

 private:
  struct Bucket {
    std::string name;
    Time from;
    Time until;
  };

  void fold(SegmentId segment) {
    const std::string prefix = prefix_of(segment);
    const Duration resolution = tier_rules.at(segment.tier + 1).resolution;
    const auto number = [&](Time time) { return time.time_since_epoch() / resolution; };
    Tier& tier = state_.tiers.at(segment.tier);
    const std::string cursor = std::exchange(tier.cursor, "");
    Gathering gathering;
    Bucket bucket;
    const auto close = [&] {
      if (bucket.name.empty()) return;
      add(segment.tier + 1, bucket.name, bucket.from, encode(gathering.take(bucket.until - bucket.from)));
    };
    std::size_t seen = 0;
    snapshot_.scan({.prefix = prefix, .from = cursor.starts_with(prefix) ? cursor : ""},
                   [&](std::string_view key, std::string_view bytes) {
                     const std::string_view name = key.substr(prefix.size(), key.size() - prefix.size() - 8);
                     const Time from = time_in(key);
                     if (name != bucket.name || number(from) != number(bucket.from)) {
                       if (seen >= folding_size) {
                         tier.cursor = key;
                         return false;
                       }
                       close();
                       bucket = {.name = std::string(name), .from = from, .until = from};
                     }
                     ++seen;
                     const auto usage = decode_record<Usage>(key, bytes);
                     gathering.add(usage);
                     bucket.until = std::max(bucket.until, from + usage.span);
                     return true;
                   });
    close();
    tier.folded = segment.number + (tier.cursor.empty() ? 1 : 0);
  }

  const Snapshot& snapshot_;
  const MetricsSettings& settings_;
  SeriesState stored_;
  SeriesState state_;
  Batch batch_;
  std::vector<SegmentId> dropped_;
};

}  // namespace

SeriesName series_of(TaskId task, ReplicaIndex replica) {
  return {task_part(task) + 'r' + keys::number(replica.value)};
}
SeriesName series_of(TaskId service) { return {task_part(service) + 's'}; }
SeriesName series_of(const NodeName& node) { return {'n' + node.value + '\0'}; }
SeriesName series_of(const PoolName& pool) { return {'p' + pool.value + '\0'}; }

SeriesState read_series_state(const Snapshot& snapshot) {
  return read_record<SeriesState>(snapshot, keys::series_state).value_or(SeriesState{});
}

SeriesUpdate update_series(const Snapshot& snapshot, std::vector<Datum> data, const MetricsSettings& settings,
                           Time now) {
  Writer writer(snapshot, settings);
  Time settled = now;
  for (const Datum& datum : data) settled = std::min(settled, datum.from);
  SeriesUpdate update{.more = writer.tidy(now, settled)};
  for (Datum& datum : data) {
    if (belongs(snapshot, datum) && writer.add(0, datum.name.value, datum.from, std::move(datum.usage)))
      ++update.stored;
  }
  update.batch = writer.finish();
  return update;
}

// Many deleted ranges slow all reads, so a few keys are deleted one by one.
void remove_series(Batch& batch, const Snapshot& snapshot, const TaskState& finished) {
  constexpr std::size_t few = 200;
  const SeriesState state = read_series_state(snapshot);
  for (std::size_t tier = 0; tier < series_tiers; ++tier) {
    const TierRules& rules = tier_rules.at(tier);
    for (const auto& [number, size] : state.tiers.at(tier).segments) {
      if (number < rules.segment_at(finished.created_at - longest_sample) ||
          number > rules.segment_at(finished.updated_at + longest_sample))
        continue;
      const std::string prefix = prefix_of({.tier = tier, .number = number}) + task_part(finished.id);
      Batch own;
      snapshot.scan({.prefix = prefix}, [&](std::string_view key, std::string_view /*value*/) {
        own.push_back({.key = std::string(key)});
        return own.size() < few;
      });
      if (own.size() == few) own = {{.key = prefix, .sweeping = true}};
      std::ranges::move(own, std::back_inserter(batch));
    }
  }
}

Curves SeriesReader::read(const SeriesName& name) const {
  Curves curves;
  for (const Stretch& stretch : stretches_) {
    const std::string prefix = prefix_of(stretch.segment) + name.value;
    snapshot_.scan({.prefix = prefix,
                    .from = prefix + keys::moment(stretch.from),
                    .before = prefix + keys::moment(stretch.until)},
                   [&](std::string_view key, std::string_view bytes) {
                     plot(curves, grid_, time_in(key), decode_record<Usage>(key, bytes));
                     return true;
                   });
  }
  return curves;
}

Curves SeriesReader::read(TaskId task, const TaskPlan& plan,
                          const std::function<void(ReplicaIndex, const Curves&)>& each) const {
  Curves all = plan.is_service() ? read(series_of(task)) : Curves{};
  for (ReplicaIndex replica; replica.value < plan.replica_count(); ++replica.value) {
    const Curves own = read(series_of(task, replica));
    blend(all, own);
    if (each) each(replica, own);
  }
  return all;
}

}  // namespace troupe
