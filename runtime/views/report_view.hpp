#pragma once

#include "runtime/monitoring/reports.hpp"
#include "runtime/views/metrics_view.hpp"

namespace troupe {

inline constexpr Duration default_report_range = 14 * 24h;

struct ReportQuery : RangeQuery {
  std::optional<PoolName> pool;
  std::optional<UserName> user;
};

struct ResourceQuery : ReportQuery {
  bool nodes = false;
  std::vector<NodeName> node;
};

struct ServicesQuery : ReportQuery {
  std::optional<std::string> name;
  std::uint32_t limit = 50;
};

// A pool or a node.
struct PlaceView {
  std::string name;
  Named<Measure> now;
  std::vector<SeriesView> series;
};

struct ResourceReport : GpuAccounts {
  Time since;
  Time until;
  Duration step{};
  std::vector<PlaceView> pools;
  std::vector<PlaceView> nodes;
};

const Fields& table(const ReportQuery* type);
const Fields& table(const ResourceQuery* type);
const Fields& table(const ServicesQuery* type);
const Fields& table(const IdleFigures* type);
const Fields& table(const Participant* type);
const Fields& table(const IdleReport* type);
const Fields& table(const Hours* type);
const Fields& table(const PlaceView* type);
const Fields& table(const ResourceReport* type);

}  // namespace troupe
