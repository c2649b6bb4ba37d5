#pragma once

#include "runtime/base/text.hpp"
#include "runtime/model/vitals.hpp"

namespace troupe {

// Writes Prometheus's text format.
class Exposition {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  // The samples that follow are of this family. Its name gets the prefix `troupe_`, and ends in `_total` if
  // it is a counter.
  Exposition& family(std::string_view name, std::string_view help);
  void sample(double value, const Labels& labels = {});
  void histogram(std::string_view name, std::string_view help, const Timings& timings);

  std::string take() { return std::move(page_); }

 private:
  void declare(std::string_view name, std::string_view type, std::string_view help);
  void line(std::string_view suffix, double value, const Labels& labels);

  std::string page_;
  std::string name_;
};

}  // namespace troupe
