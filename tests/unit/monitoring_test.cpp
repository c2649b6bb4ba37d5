#include "runtime/model/web_address.hpp"
#include "runtime/monitoring/metrics_page.hpp"
#include "runtime/monitoring/reports.hpp"
#include "runtime/monitoring/usage_meter.hpp"
#include "runtime/monitoring/waste.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

constexpr Time dawn = Time{} + 20'000 * 24h;

Stint stint(Duration placed, Duration started, Duration ended, Reason interruption = Reason::None) {
  return {.pool = {"default"},
          .idle = true,
          .gpus = one_gpu * 2,
          .placed_at = dawn + placed,
          .started_at = dawn + started,
          .ended_at = dawn + ended,
          .kept_until = dawn + ended,
          .interruption = interruption};
}

TaskAccount account(const char* owner, Duration created, std::vector<Stint> stints, bool finished = true) {
  return {.owner = {owner},
          .pool = {"default"},
          .idle = true,
          .requested = {.gpus = one_gpu * 2},
          .created_at = dawn + created,
          .stints = std::move(stints),
          .finished = finished};
}

ReplicaUse measured(std::uint32_t index, const std::vector<double>& cards,
                    const std::map<Metric, double>& others) {
  ReplicaUse replica{.index = {index}, .cpus = one_cpu * 4};
  for (GpuId gpu; gpu.value < cards.size(); ++gpu.value)
    replica.curves[{.metric = Metric::GpuUtilisation, .gpu = gpu}].whole = Spread::of(cards[gpu.value]);
  for (const auto& [metric, value] : others) replica.curves[{.metric = metric}].whole = Spread::of(value);
  return replica;
}

}  // namespace

TEST_CASE("the idle report of a history that was worked out on paper") {
  IdleReckoner reckoner(Grid::over(dawn, dawn + 10h, 2, 1s), std::nullopt);
  // It was submitted before the range, so only its two hours within that count.
  reckoner.add(account("cy", -3h, {stint(-2h, -2h, 2h, Reason::Preempted)}));
  reckoner.add(account("ana", 0h,
                       {stint(0h, 1h, 2h, Reason::ExitCode), stint(2h, 2h, 4h, Reason::Preempted),
                        stint(4h, 4h, 7h, Reason::Preempted)}));
  reckoner.add(account("ana", 1h, {stint(1h, 1h, 2h)}));
  reckoner.add(account("bo", 6h, {stint(6h, 6h, 8h)}));
  reckoner.add(account("ana", 7h, {stint(8h, 8h, 9h, Reason::Preempted), stint(9h, 9h, 12h)}, false));
  reckoner.add(account("bo", 9h, {}, false));
  TaskAccount standard = account("dee", 1h, {stint(1h, 1h, 9h)});
  standard.idle = standard.stints[0].idle = false;
  reckoner.add(standard);

  const IdleReport report = reckoner.finish();
  CHECK(report.submissions == 5);
  CHECK(report.gpu_hours == Approx(2 * (2 + 7 + 1 + 2 + 2)));
  CHECK(report.preemption_rate == 0.5);
  CHECK((report.time_to_first_preemption == 2h));
  CHECK((report.mean_run_time == 3h));
  CHECK((report.median_run_time == 2h));
  CHECK(report.trend.at(0).gpu_hours == Approx(2 * (2 + 5 + 1)));
  CHECK((report.trend.at(0).median_run_time == 210min));
  CHECK(report.trend.at(1).submissions == 3);
  REQUIRE(report.users.size() == 3);
  CHECK((report.users[0].user.value == "ana" && report.users[0].gpus == one_gpu * 6 &&
         report.users[2].submissions == 0));
}

TEST_CASE("goodput leaves out preparation, and the work since the last checkpoint") {
  GpuReckoner reckoner(dawn, dawn + 10h, std::nullopt);
  TaskAccount task =
      account("ana", 0h, {stint(0h, 1h, 5h, Reason::NodeLost), stint(6h, 6h, 20h, Reason::Hang)});
  task.stints[0].kept_until = dawn + 3h;
  reckoner.add(task);
  const GpuAccounts accounts = reckoner.finish();
  CHECK(accounts.gpu_hours == Approx(18));
  CHECK(accounts.goodput.value_or(0) == Approx(6.0 / 9));
  REQUIRE(accounts.interruptions.size() == 1);
  CHECK((accounts.interruptions[0].name == "NodeLost" && accounts.interruptions[0].gpu_hours == Approx(6)));
}

TEST_CASE("each likely cause of low utilisation has its signs") {
  using enum Metric;
  const auto cause = [](const std::vector<ReplicaUse>& replicas, bool service = false) {
    return name_of(likely_cause(replicas, service, 30).cause);
  };
  const ReplicaUse plain = measured(0, {10}, {{Step, 5}, {StepRate, 1}});
  ReplicaUse broken = plain;
  broken.fault = "node n1 is Unreachable";
  CHECK(cause({plain, broken}) == "NodeFault");
  CHECK(cause({plain, plain}, true) == "TooManyReplicas");
  CHECK(cause({plain}, true) == "OversizedSpec");
  CHECK(cause({measured(0, {80, 0, 0, 0}, {{Step, 5}})}) == "OversizedSpec");
  CHECK(cause({measured(0, {0}, {{Cpu, 4}})}) == "NotTraining");
  CHECK_THAT(likely_cause({plain, measured(1, {60}, {}), plain}, false, 30).message,
             Catch::Contains("replica 1"));
  CHECK(cause({plain, measured(1, {10}, {{IoWait, 70}})}) == "Storage");
  CHECK(cause({plain, measured(1, {10}, {{NetworkSent, 1e9}})}) == "Communication");
  CHECK(cause({measured(0, {10}, {{Step, 5}, {Cpu, 3.9}})}) == "Data");
  CHECK(cause({measured(0, {10}, {{Step, 5}, {DiskRead, 1e8}})}) == "Data");
  CHECK(cause({plain}) == "OversizedSpec");
  CHECK(cause({plain, plain}) == "Unknown");
}

TEST_CASE("totals from before an agent's restart, and totals that fall, give no rate") {
  const auto cores = [](bool just_started, const std::vector<int>& totals) {
    UsageMeter meter({}, just_started);
    Uptime now;
    for (const int total : totals) meter.take({.tree = TreeUse{.cpu = 1s * total}}, {}, now += 1s);
    const Usage usage = meter.flush({}).value_or(RunUsage{}).usage;
    CHECK(std::ranges::count(usage.figures, Metric::DiskRead, &Figure::metric) == 0);
    const auto cpu = std::ranges::find(usage.figures, Metric::Cpu, &Figure::metric);
    return cpu == usage.figures.end() ? -1 : cpu->average;
  };
  CHECK(cores(true, {2}) == 2);
  CHECK(cores(false, {900}) == -1);
  CHECK(cores(false, {900, 903, 1, 4}) == 3);
}

TEST_CASE("a metrics page gives requests, errors and latency, however it was saved") {
  const Strings lines{"# HELP api_http_requests_total 1",
                      R"(api_http_requests_total{path="/a\"}, b",status="2xx"} 90 1700000000)",
                      R"(api_http_requests_total{ status = "503", } 1e1)",
                      R"(api_http_requests_total{status="200"} NaN)",
                      "not a metric",
                      "",
                      R"(vllm:e2e_request_latency_seconds_bucket{le="1.0",model="a"} 90)",
                      R"(vllm:e2e_request_latency_seconds_bucket{le="3"} 100)",
                      R"(vllm:e2e_request_latency_seconds_bucket{le="+Inf"} 100)",
                      "vllm:e2e_request_latency_seconds_sum 50",
                      "vllm:e2e_request_latency_seconds_count 100",
                      "own 7"};
  const std::string page = GENERATE_COPY(join(lines, "\n"), "\xEF\xBB\xBF" + join(lines, "\r\n\r\n"));
  const Served served = read_metrics_page(page, {});
  CHECK((served.requests == 100 && served.errors == 10 && served.timed == 100 && served.seconds == 50));
  CHECK(quantile_between({}, served, 0.95).value_or(0) == Approx(2));
  CHECK_FALSE(quantile_between(served, served, 0.95));
  const Served named = read_metrics_page(page, {.requests = "own"});
  CHECK((named.requests == 7 && !named.errors));
  CHECK_FALSE(read_metrics_page("<html>requests_total is 5</html>", {}).requests);

  check_property([&] {
    std::string damaged = page;
    for (int count = pick(1, 9); count > 0; --count) {
      damaged.at(static_cast<std::size_t>(pick(0, static_cast<int>(page.size()) - 1))) =
          *rc::gen::element('"', '\\', '{', '}', '\n', '-', '9', ' ');
    }
    const Served read = read_metrics_page(damaged, {});
    RC_ASSERT(std::isfinite(read.requests.value_or(0) + read.seconds +
                            quantile_between({}, read, 0.95).value_or(0)));
  });
}

TEST_CASE("a webhook is allowed only by its very host and port") {
  const auto allowed = [](const char* url) {
    const auto address = parse_web_address(url);
    return address && is_allowed(*address, {"Hooks.example.com", "*.lab.example:8443", "[::1]:9000"});
  };
  for (const char* url : {"https://hooks.example.com/a?b", "HTTP://HOOKS.example.com",
                          "https://a.lab.example:8443/", "http://[::1]:9000/"})
    CHECK(allowed(url));
  for (const char* url : {"https://hooks.example.com:22/", "https://hooks.example.com.other.example/",
                          "https://hooks.example.com@other.example/", "https://xlab.example:8443/",
                          "https://a.lab.example/", "ftp://hooks.example.com/",
                          "https://hooks.example.com/a\r\nb", "https://other.example#.lab.example:8443"})
    CHECK_FALSE(allowed(url));
}

}  // namespace troupe
