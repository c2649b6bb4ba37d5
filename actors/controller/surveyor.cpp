#include "actors/common/shell.hpp"
#include "actors/controller/monitors.hpp"
#include "persistence/records/series.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/scheduling/census.hpp"
#include "runtime/scheduling/pool_manager.hpp"

namespace troupe {
namespace {

// Pools and nodes are counted once in so many intervals.
constexpr unsigned census_period = 6;

// Measures what only the controller knows: pools, nodes, and how many of a service's replicas are ready.
class SurveyorShell {
 public:
  SurveyorShell(Self<SurveyorActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), counted_at_(self_.uptime()) {
    timer_ = self_.after<Tick>(controller_->config->get()->metrics.interval);
  }

  void on(const Serving& serving) {
    Watched& service =
        services_.try_emplace(serving.task, Watched{.from = self_.uptime(), .until = self_.uptime()})
            .first->second;
    catch_up(service);
    service.latest = serving;
    if (!serving.ended) return;
    send({datum_of(service)});
    services_.erase(serving.task);
  }

  void on(Tick /*tick*/) {
    const SharedConfig config = controller_->config->get();
    timer_ = self_.after<Tick>(config->metrics.interval);
    std::vector<Datum> data;
    data.reserve(services_.size());
    for (auto& [task, service] : services_) data.push_back(datum_of(service));
    if (!data.empty()) send(std::move(data));
    if (ticks_++ % census_period != 0) return;

    const Duration span =
        std::min(self_.uptime() - std::exchange(counted_at_, self_.uptime()), longest_sample);
    for (const PoolName& pool : config->pool_names()) {
      const auto count = [self = self_, pool, span,
                          board = controller_->board](const Result<const PoolManager*>& manager) {
        if (manager) {
          self.tell_self(
              Counted{.pool = pool,
                      .census = std::make_shared<Census>(census_of((*manager)->state(), *board, span))});
        }
      };
      self_.send(pool_address(pool), Consult{Reply<const PoolManager*>(count)});
    }
  }

  void on(const Counted& counted) {
    const Time from = self_.now() - counted.census->pool.span;
    std::vector<Datum> data{
        {.name = series_of(counted.pool), .from = from, .usage = encode(counted.census->pool)}};
    for (const auto& [node, usage] : counted.census->nodes)
      data.push_back({.name = series_of(node), .from = from, .usage = encode(usage)});
    send(std::move(data));
  }

  [[nodiscard]] Facts facts() const { return {{"services", fact(services_.size())}}; }

 private:
  struct Watched {
    Serving latest;
    Uptime from;
    Uptime until;
    Gathering gathering;
  };

  void catch_up(Watched& service) const {
    const Uptime now = self_.uptime();
    const double seconds = seconds_in(now - std::exchange(service.until, now));
    service.gathering.add(Metric::Ready, Spread::of(service.latest.ready, seconds));
    service.gathering.add(Metric::Restarts, Spread::of(service.latest.restarts, seconds));
  }

  Datum datum_of(Watched& service) const {
    catch_up(service);
    const Duration span =
        std::min(service.until - std::exchange(service.from, service.until), longest_sample);
    return {.name = series_of(service.latest.task),
            .from = self_.now() - span,
            .usage = encode(service.gathering.take(span)),
            .run = RunKey{.task = service.latest.task}};
  }

  void send(std::vector<Datum> data) const {
    self_.send(metrics_address(), Measured{std::make_shared<std::vector<Datum>>(std::move(data))});
  }

  Self<SurveyorActor> self_;
  const Controller* controller_;
  std::map<TaskId, Watched> services_;
  Uptime counted_at_;
  unsigned ticks_ = 0;
  Lifetime timer_;
};

}  // namespace

void start_surveyor(Directory& directory, const Controller* controller) {
  start_actor<SurveyorShell>(directory, surveyor_address(), cluster_address().name, controller);
}

}  // namespace troupe
