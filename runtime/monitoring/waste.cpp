#include "runtime/monitoring/waste.hpp"

#include "runtime/base/format.hpp"

namespace troupe {
namespace {

constexpr double unused_percent = 5;
constexpr double blocked_percent = 30;
constexpr double heavy_rate = 20 << 20;  // Bytes a second, of one replica.

using Found = std::optional<LikelyCause>;

double mean_of(const ReplicaUse& replica, Metric metric) {
  Spread all;
  for (const auto& [key, curve] : replica.curves) {
    if (key.metric == metric) all.blend(curve.whole, Blend::Mean);
  }
  return all.known() ? all.average() : 0;
}

// Of the replicas that have it.
std::optional<double> mean_of(const std::vector<ReplicaUse>& replicas, Metric metric) {
  Spread all;
  for (const ReplicaUse& replica : replicas) {
    const auto own = replica.curves.lower_bound({.metric = metric});
    if (own != replica.curves.end() && own->first.metric == metric)
      all.add(Spread::of(mean_of(replica, metric)));
  }
  return all.known() ? std::optional(all.average()) : std::nullopt;
}

Found unused_cards(const std::vector<ReplicaUse>& replicas, double low) {
  std::size_t cards = 0;
  std::size_t unused = 0;
  std::size_t busy = 0;
  bool mixed = false;
  for (const ReplicaUse& replica : replicas) {
    const auto before = std::pair(unused, busy);
    for (const auto& [key, curve] : replica.curves) {
      if (key.metric != Metric::GpuUtilisation) continue;
      ++cards;
      unused += curve.whole.most < unused_percent ? 1 : 0;
      busy += curve.whole.average() >= low ? 1 : 0;
    }
    mixed = mixed || (unused > before.first && busy > before.second);
  }
  if (!mixed) return std::nullopt;
  return LikelyCause{
      Waste::OversizedSpec,
      text("it leaves {} of its {} GPUs unused; ask for fewer, or start a process for each", unused, cards)};
}

// The others wait for one that is slow, so it is the one whose GPUs are much busier than theirs.
Found slow_replica(const std::vector<ReplicaUse>& replicas) {
  std::vector<std::pair<double, const ReplicaUse*>> ranked;
  for (const ReplicaUse& replica : replicas) {
    const auto has_cards = [](const auto& entry) { return entry.first.metric == Metric::GpuUtilisation; };
    if (std::ranges::any_of(replica.curves, has_cards))
      ranked.emplace_back(mean_of(replica, Metric::GpuUtilisation), &replica);
  }
  if (ranked.size() < 2) return std::nullopt;
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.first; });
  const auto& [busiest, replica] = ranked[0];
  if (busiest < (2 * ranked[1].first) + 10) return std::nullopt;
  return LikelyCause{Waste::SlowReplica,
                     text("the others seem to wait for replica {} on {}, whose GPUs are at {:.0f}% against "
                          "their {:.0f}%; `troupe bisect` tests its node",
                          replica->index, replica->node, busiest, ranked[1].first)};
}

Found bottleneck(const std::vector<ReplicaUse>& replicas) {
  const ReplicaUse& blocked = *std::ranges::max_element(
      replicas, {}, [](const ReplicaUse& each) { return mean_of(each, Metric::IoWait); });
  if (const double percent = mean_of(blocked, Metric::IoWait); percent >= blocked_percent) {
    return LikelyCause{Waste::Storage, text("replica {} waits for a disk or a file server {:.0f}% of the "
                                            "time; keep its data closer, or save less often",
                                            blocked.index, percent)};
  }
  const double sent = mean_of(replicas, Metric::NetworkSent).value_or(0);
  if (replicas.size() > 1 && sent >= heavy_rate) {
    return LikelyCause{Waste::Communication,
                       text("each replica sends {}; use larger batches, or one network group",
                            amount_of(sent, Unit::SizeRate))};
  }
  const double read = mean_of(replicas, Metric::DiskRead).value_or(0) +
                      mean_of(replicas, Metric::NetworkReceived).value_or(0);
  if (read >= heavy_rate) {
    return LikelyCause{Waste::Data, text("each replica reads {}; load ahead, or keep its data closer",
                                         amount_of(read, Unit::SizeRate))};
  }
  for (const ReplicaUse& replica : replicas) {
    const double cores = mean_of(replica, Metric::Cpu);
    if (cores * 1000 < 0.8 * static_cast<double>(std::max(replica.cpus, one_cpu).value)) continue;
    return LikelyCause{Waste::Data, text("replica {} uses {:.1f} CPUs, and asked for {}; it may be preparing "
                                         "data, so give it more CPUs and loaders",
                                         replica.index, cores, replica.cpus)};
  }
  return std::nullopt;
}

}  // namespace

LikelyCause likely_cause(const std::vector<ReplicaUse>& replicas, bool service, double low) {
  for (const ReplicaUse& replica : replicas) {
    if (!replica.fault.empty())
      return {Waste::NodeFault, text("replica {}: {}", replica.index, replica.fault)};
  }
  if (service) {
    const auto requests = mean_of(replicas, Metric::RequestRate);
    const std::string load = requests ? text(", at {} requests each", amount_of(*requests, Unit::Rate)) : "";
    if (replicas.size() < 2) {
      return {Waste::OversizedSpec,
              text("its one replica is mostly idle{}; give it a smaller GPU, or part of one", load)};
    }
    return {Waste::TooManyReplicas,
            text("its {} replicas are mostly idle{}; run fewer", replicas.size(), load)};
  }
  if (auto found = unused_cards(replicas, low)) return *found;
  const bool shows_steps = mean_of(replicas, Metric::Step) || mean_of(replicas, Metric::Loss);
  if (!shows_steps && mean_of(replicas, Metric::GpuUtilisation).value_or(0) < unused_percent) {
    return {Waste::NotTraining, "its log shows no step yet, and its GPUs are idle; look at `troupe logs`"};
  }
  if (auto found = slow_replica(replicas)) return *found;
  if (auto found = replicas.empty() ? std::nullopt : bottleneck(replicas)) return *found;
  if (replicas.size() == 1 && mean_of(replicas, Metric::StepRate).value_or(0) > 0) {
    return {Waste::OversizedSpec,
            "it makes steps and waits for nothing that is measured; use a larger batch, or part of a GPU"};
  }
  return {Waste::Unknown, "nothing that is measured explains it; `troupe metrics` has the figures"};
}

double idle_gpu_hours(const Curves& of_replica) {
  double seconds = 0;
  for (const auto& [key, curve] : of_replica) {
    if (key.metric == Metric::GpuUtilisation) seconds += curve.whole.weight - (curve.total / 100);
  }
  return seconds / 3600;
}

}  // namespace troupe
