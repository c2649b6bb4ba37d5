#include "runtime/codec/series.hpp"

#include "runtime/model/account.hpp"
#include "runtime/model/metrics.hpp"
#include "runtime/model/series.hpp"

namespace troupe {

namespace mapping {

void put(schema::Usage::Builder out, const Usage& usage) {
  out.setSpan(usage.span.count());
  put_each(out.initFigures(count(usage.figures)), usage.figures,
           [](schema::Figure::Builder each, const Figure& figure) {
             each.setMetric(static_cast<std::uint8_t>(figure.metric));
             each.setGpu(figure.gpu ? static_cast<std::uint16_t>(figure.gpu->value + 1) : 0);
             each.setMeasured(static_cast<float>(seconds_in(figure.measured)));
             each.setAverage(figure.average);
             each.setLeast(figure.least);
             each.setMost(figure.most);
           });
}

Usage get(schema::Usage::Reader in) {
  constexpr float longest = 1e6;
  Usage usage{.span = Duration{in.getSpan()}};
  usage.figures.reserve(in.getFigures().size());
  for (const auto each : in.getFigures()) {
    const bool plausible = each.getMeasured() >= 0 && each.getMeasured() < longest;
    if (each.getMetric() >= names(Metric{}).size() || !plausible) continue;
    usage.figures.push_back(
        {.metric = static_cast<Metric>(each.getMetric()),
         .gpu = each.getGpu() == 0 ? std::nullopt : std::optional(GpuId{each.getGpu() - 1U}),
         .average = each.getAverage(),
         .least = each.getLeast(),
         .most = each.getMost(),
         .measured = of_seconds(each.getMeasured())});
  }
  return usage;
}

static void put(schema::SeriesState::Builder out, const SeriesState& state) {
  put_each(out.initTiers(series_tiers), state.tiers, [](schema::Tier::Builder each, const Tier& tier) {
    each.setFolded(tier.folded);
    each.setCursor(bytes(tier.cursor));
    put_each(each.initSegments(count(tier.segments)), tier.segments,
             [](schema::Segment::Builder one, const auto& segment) {
               one.setNumber(segment.first);
               one.setSize(segment.second.value);
             });
  });
}

static SeriesState get(schema::SeriesState::Reader in) {
  SeriesState state;
  for (unsigned index = 0; index < std::min<std::size_t>(series_tiers, in.getTiers().size()); ++index) {
    const auto each = in.getTiers()[index];
    Tier& tier = state.tiers.at(index);
    tier = {.folded = each.getFolded(), .cursor = get(each.getCursor())};
    for (const auto segment : each.getSegments()) tier.segments[segment.getNumber()] = {segment.getSize()};
  }
  return state;
}

static void put(schema::TaskAccount::Builder out, const TaskAccount& account) {
  out.setOwner(view(account.owner.value));
  out.setProject(view(account.project));
  out.setPool(view(account.pool.value));
  out.setIdle(account.idle);
  out.setGpus(account.requested.gpus.value);
  out.setCpus(account.requested.cpus.value);
  out.setMemory(account.requested.memory.value);
  out.setCreatedAt(micros(account.created_at));
  put_each(out.initStints(count(account.stints)), account.stints,
           [](schema::Stint::Builder each, const Stint& stint) {
             each.setPool(view(stint.pool.value));
             each.setIdle(stint.idle);
             each.setGpus(stint.gpus.value);
             each.setPlacedAt(micros(stint.placed_at));
             each.setStartedAt(micros(stint.started_at));
             each.setEndedAt(micros(stint.ended_at));
             each.setKeptUntil(micros(stint.kept_until));
             each.setInterruption(static_cast<std::uint16_t>(stint.interruption));
           });
}

static TaskAccount get(schema::TaskAccount::Reader in) {
  const auto stint = [](schema::Stint::Reader each) {
    return Stint{.pool = {get(each.getPool())},
                 .idle = each.getIdle(),
                 .gpus = {each.getGpus()},
                 .placed_at = time_at(each.getPlacedAt()),
                 .started_at = if_set(time_at(each.getStartedAt())),
                 .ended_at = time_at(each.getEndedAt()),
                 .kept_until = time_at(each.getKeptUntil()),
                 .interruption = from_wire<Reason>(each.getInterruption())};
  };
  return {.owner = {get(in.getOwner())},
          .project = get(in.getProject()),
          .pool = {get(in.getPool())},
          .idle = in.getIdle(),
          .requested = {.gpus = {in.getGpus()}, .cpus = {in.getCpus()}, .memory = {in.getMemory()}},
          .created_at = time_at(in.getCreatedAt()),
          .stints = get_each(in.getStints(), stint)};
}

}  // namespace mapping

TROUPE_CODEC(Usage, Usage)
TROUPE_CODEC(SeriesState, SeriesState)
TROUPE_CODEC(TaskAccount, TaskAccount)

}  // namespace troupe
