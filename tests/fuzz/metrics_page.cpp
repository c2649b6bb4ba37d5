#include "runtime/monitoring/metrics_page.hpp"

#include <cmath>

#include "tests/fuzz/fuzz.hpp"

namespace troupe {

void fuzz(std::string_view input) {
  const Served served = read_metrics_page(input, {});
  for (const double count : {served.requests.value_or(0), served.errors.value_or(0), served.seconds})
    require(std::isfinite(count) && count >= 0, "a count is a number", "");
  require(!std::isnan(quantile_between({}, served, 0.95).value_or(0)), "a quantile is a number", "");
}

}  // namespace troupe
