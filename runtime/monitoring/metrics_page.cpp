#include "runtime/monitoring/metrics_page.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <span>

#include "runtime/base/text.hpp"

namespace troupe {
namespace {

// Endings of names, in order of preference.
constexpr auto usual_latencies =
    std::to_array<std::string_view>({"e2e_request_latency_seconds", "request_duration_seconds",
                                     "request_latency_seconds", "tgi_request_duration"});
constexpr auto usual_requests =
    std::to_array<std::string_view>({"http_requests_total", "tgi_request_count", "requests_total"});
constexpr auto usual_errors = std::to_array<std::string_view>(
    {"request_errors_total", "request_failures_total", "tgi_request_failure"});
constexpr std::size_t most_names = 4096;
constexpr std::size_t most_buckets = 256;

// All series of one name together.
struct Family {
  double sum = 0;
  std::optional<double> failed;  // Of those with a status of 5xx, if any has a status.
  std::map<double, double> buckets;
};

using Families = std::map<std::string, Family, std::less<>>;

std::optional<double> number_in(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end() && !std::isnan(value) ? std::optional(value)
                                                                         : std::nullopt;
}

struct Labels {
  std::string_view bound;
  std::string_view status;
};

// From just after the brace. Empty if they are malformed.
std::optional<Labels> take_labels(std::string_view& rest) {
  Labels labels;
  for (rest = trim(rest); !rest.starts_with('}');) {
    const std::size_t quote = rest.find('"');
    if (quote == std::string_view::npos) return std::nullopt;
    std::size_t end = quote + 1;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    if (end >= rest.size()) return std::nullopt;
    const std::string_view name = trim(rest.substr(0, std::min(quote, rest.find('='))));
    const std::string_view value = rest.substr(quote + 1, end - quote - 1);
    if (name == "le") labels.bound = value;
    if (name == "status" || name == "code" || name.ends_with("status_code")) labels.status = value;
    rest = trim(rest.substr(end + 1));
    if (rest.starts_with(',')) rest = trim(rest.substr(1));
  }
  rest.remove_prefix(1);
  return labels;
}

void take_line(Families& families, std::string_view line) {
  const std::size_t name_end = line.find_first_of("{ \t");
  if (line.starts_with('#') || line.starts_with("promhttp_") || name_end == std::string_view::npos) return;
  const std::string_view name = line.substr(0, name_end);
  std::string_view rest = trim(line.substr(name_end));
  std::optional<Labels> labels = Labels{};
  if (rest.starts_with('{')) labels = take_labels(rest = rest.substr(1));
  rest = trim(rest);
  const auto value = number_in(rest.substr(0, rest.find_first_of(" \t")));
  if (!labels || !value || *value < 0 || *value > 1e18) return;
  if (families.size() >= most_names && !families.contains(name)) return;

  Family& family = families[std::string(name)];
  family.sum += *value;
  if (!labels->status.empty() && labels->status.front() >= '1' && labels->status.front() <= '5') {
    family.failed = family.failed.value_or(0) + (labels->status.front() == '5' ? *value : 0);
  }
  const auto bound = number_in(labels->bound);
  if (bound && *bound >= 0 && (family.buckets.size() < most_buckets || family.buckets.contains(*bound)))
    family.buckets[*bound] += *value;
}

// The name that the task gave, or else the first of the page's with a usual ending; without `suffix`.
std::string choose(const Families& families, const std::string& given,
                   std::span<const std::string_view> usual, const std::string& suffix = "") {
  if (!given.empty()) return given;
  for (const std::string_view ending : usual) {
    for (const auto& [name, family] : families) {
      if (name.ends_with(std::string(ending) + suffix)) return name.substr(0, name.size() - suffix.size());
    }
  }
  return "";
}

}  // namespace

Served read_metrics_page(std::string_view page, const MetricsPage& names) {
  Families families;
  if (page.starts_with("\xEF\xBB\xBF")) page.remove_prefix(3);
  while (!page.empty()) {
    const std::size_t end = std::min(page.find('\n'), page.size());
    take_line(families, trim(page.substr(0, end)));
    page.remove_prefix(std::min(end + 1, page.size()));
  }
  const auto find = [&](const std::string& name, const char* suffix = "") -> const Family* {
    const auto found = name.empty() ? families.end() : families.find(name + suffix);
    return found == families.end() ? nullptr : &found->second;
  };

  Served served;
  const std::string latency = choose(families, names.latency, usual_latencies, "_count");
  const Family* timed = find(latency, "_count");
  if (const Family* seconds = find(latency, "_sum"); timed != nullptr && seconds != nullptr) {
    served.timed = timed->sum;
    served.seconds = seconds->sum;
  }
  if (const Family* buckets = find(latency, "_bucket"))
    served.buckets = {buckets->buckets.begin(), buckets->buckets.end()};

  const Family* requests = find(choose(families, names.requests, usual_requests));
  if (requests == nullptr && names.requests.empty()) requests = timed;
  if (requests != nullptr) served.requests = requests->sum;
  if (requests != nullptr && names.errors.empty()) served.errors = requests->failed;
  const Family* errors = find(choose(families, names.errors, usual_errors));
  if (errors != nullptr && !served.errors) served.errors = errors->sum;
  return served;
}

std::optional<double> quantile_between(const Served& before, const Served& after, double quantile) {
  const auto count = [&](std::size_t index) {
    return after.buckets[index].second - (before.buckets.empty() ? 0 : before.buckets[index].second);
  };
  if (after.buckets.size() < 2 || (!before.buckets.empty() && before.buckets.size() != after.buckets.size()))
    return std::nullopt;
  const double rank = quantile * count(after.buckets.size() - 1);
  double lower = 0;
  double below = 0;
  for (std::size_t index = 0; index < after.buckets.size() && rank > 0; ++index) {
    const double upper = after.buckets[index].first;
    if (count(index) >= rank)
      return std::isinf(upper) ? lower : lower + ((upper - lower) * (rank - below) / (count(index) - below));
    lower = std::max(upper, 0.0);
    below = count(index);
  }
  return std::nullopt;
}

}  // namespace troupe
