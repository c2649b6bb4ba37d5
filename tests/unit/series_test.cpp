#include "persistence/records/series.hpp"

#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/memory/memory_store.hpp"
#include "tests/ports/rig.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

constexpr Time dawn = Time{} + 20'000 * 24h;

struct Archive {
  Rig rig;
  MemoryStore store{rig.world};
  MetricsSettings settings;
  SeriesName name = series_of(TaskId{7}, {});

  void write(const Batch& batch) {
    REQUIRE(rig.ask([&](const Reply<>& done) { store.write(batch, done); }));
  }

  [[nodiscard]] Datum datum(Time from, double value, Duration span) const {
    return {.name = name,
            .from = from,
            .usage = encode(Usage{.span = span, .figures = {steady(Metric::Cpu, value, span)}})};
  }

  // How many were stored.
  std::size_t add(std::vector<Datum> data, Time now) {
    std::size_t stored = 0;
    for (bool more = true; more;) {
      const SeriesUpdate update = update_series(*store.snapshot(), std::exchange(data, {}), settings, now);
      more = update.more || update.stored != 0;
      stored += update.stored;
      write(update.batch);
    }
    return stored;
  }

  Curve read(Time since, Time until, std::size_t points) {
    const auto snapshot = store.snapshot();
    return SeriesReader(*snapshot, read_series_state(*snapshot), Grid::over(since, until, points, 1s))
        .read(name)[{.metric = Metric::Cpu}];
  }

  [[nodiscard]] std::int64_t size() const {
    std::size_t bytes = 0;
    for (const auto& [key, value] : store.data())
      bytes += key.starts_with(keys::series) ? key.size() + value.size() : 0;
    return static_cast<std::int64_t>(bytes);
  }
};

}  // namespace

TEST_CASE("a series keeps its total, minimum and maximum at every age and step") {
  check_property(
      [] {
        Archive archive;
        Spread all;
        Time time = dawn + 1s * pick(0, 200'000);
        const Time first = time;
        for (int burst = pick(1, 6); burst > 0; --burst) {
          std::vector<Datum> data;
          for (int count = pick(1, 400); count > 0; --count, time += 10s) {
            const double value = pick(0, 1000);
            all.add(Spread::of(value, 10));
            data.push_back(archive.datum(time, value, 10s));
          }
          archive.add(std::move(data), time);
          time += 1min * pick(0, 1) * pick(0, 12'000);
        }
        archive.add({}, time);
        const Curve curve = archive.read(first, time, static_cast<std::size_t>(pick(1, 1000)));
        RC_ASSERT(std::abs(curve.total - all.sum) <= all.sum * 1e-6);
        RC_ASSERT(curve.whole.least == all.least);
        RC_ASSERT(curve.whole.most == all.most);
      },
      30);
}

TEST_CASE("series are downsampled as they age, and are gone after their retention") {
  Archive archive;
  std::vector<Datum> data;
  // Enough replicas for folding to take several pieces.
  for (std::uint32_t replica = 10; replica-- > 0;) {
    archive.name = series_of(TaskId{7}, {replica});
    for (int count = 0; count < 360; ++count)
      data.push_back(archive.datum(dawn + 10s * count, count % 12, 10s));
  }
  archive.add(std::move(data), dawn + 1h);
  const auto first_bin = [&](Duration age) {
    archive.add({}, dawn + age);
    return archive.read(dawn, dawn + 1h, 360).bins.at(0);
  };
  CHECK(first_bin(2h).most == 0);
  const std::int64_t fresh = archive.size();
  CHECK(first_bin(48h).average() == Approx(5.5));
  CHECK(first_bin(20 * 24h).most == 11);
  CHECK(archive.size() < fresh / 100);
  archive.name = series_of(TaskId{7}, {9});
  CHECK(archive.read(dawn, dawn + 1h, 1).total == Approx(5.5 * 3600));
  archive.add({}, dawn + 93 * 24h);
  CHECK(archive.size() == 0);
}

TEST_CASE("series stay within their size, and lose the oldest detail first") {
  Archive archive;
  archive.settings.size = {200'000};
  for (int round = 0; round < 40; ++round) {
    std::vector<Datum> data;
    data.reserve(120);
    for (int count = 0; count < 120; ++count)
      data.push_back(archive.datum(dawn + 20min * round + 10s * count, 1, 10s));
    const auto stored = archive.add(std::move(data), dawn + 20min * (round + 1));
    CHECK(stored == 120);
    CHECK(archive.size() <= archive.settings.size.value);
  }
  CHECK(archive.read(dawn, dawn + 800min, 1000).total == Approx(800 * 60));
}

TEST_CASE("a task's series go with it, and only its node may add to them") {
  const int samples = GENERATE(3, 600);
  Archive archive;
  const TaskState state{
      .id = {7}, .plan = {"p"}, .attempt = {1}, .created_at = dawn, .updated_at = dawn + 1h};
  const RunKey run{.task = state.id, .attempt = {1}};
  archive.write(
      {{keys::state(state.id), encode(state)},
       {keys::plan(state.plan), encode(TaskPlan{})},
       {keys::attempts(state.id) + keys::number(1), encode(Attempt{})},
       {keys::replicas(run.task, run.attempt) + keys::number(0), encode(Replica{.slot = {.node = {"n1"}}})}});
  const auto from = [&](const char* node) {
    std::vector<Datum> data;
    for (int count = 0; count < samples; ++count) {
      data.push_back(archive.datum(dawn + 1s * count, 1, 1s));
      data.back().run = run;
      data.back().node = {node};
    }
    return archive.add(std::move(data), dawn + 10h);
  };
  CHECK(from("n2") == 0);
  CHECK(from("n1") == static_cast<std::size_t>(samples));
  Batch batch;
  write_removals(batch, *archive.store.snapshot(), {state.id});
  archive.write(batch);
  CHECK(archive.size() == 0);
  CHECK(from("n1") == 0);
}

}  // namespace troupe
