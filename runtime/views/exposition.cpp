#include "runtime/views/exposition.hpp"

#include "runtime/base/format.hpp"

namespace troupe {

void Exposition::declare(std::string_view name, std::string_view type, std::string_view help) {
  name_ = text("troupe_{}", name);
  page_ += text("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
}

Exposition& Exposition::family(std::string_view name, std::string_view help) {
  declare(name, name.ends_with("_total") ? "counter" : "gauge", help);
  return *this;
}

void Exposition::sample(double value, const Labels& labels) { line("", value, labels); }

void Exposition::histogram(std::string_view name, std::string_view help, const Timings& timings) {
  declare(name, "histogram", help);
  double count = 0;
  for (std::size_t index = 0; index < timings.counts.size(); ++index) {
    count += static_cast<double>(timings.counts.at(index));
    line("_bucket", count,
         {{"le",
           index < Timings::bounds.size() ? text("{}", seconds_in(Timings::bounds.at(index))) : "+Inf"}});
  }
  line("_sum", seconds_in(Duration{timings.microseconds}), {});
  line("_count", count, {});
}

// A label's value is a name that was checked as an identifier, or one of Troupe's own, and needs no escape.
void Exposition::line(std::string_view suffix, double value, const Labels& labels) {
  Strings pairs;
  pairs.reserve(labels.size());
  for (const auto& [name, content] : labels) pairs.push_back(text("{}=\"{}\"", name, content));
  page_ += text("{}{}{} {}\n", name_, suffix, pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value);
}

}  // namespace troupe
