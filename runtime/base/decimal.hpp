#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe {

// A number that is not negative, as typed, so that `0.1` scales without a rounding error.
struct Decimal {
  std::int64_t digits = 0;
  std::int64_t divisor = 1;

  // Rounded down; empty on overflow.
  [[nodiscard]] std::optional<std::int64_t> times(std::int64_t unit) const;
};

// Takes a number such as `12`, `0.5`, `.5` or `5e-1` off the front of `text`.
std::optional<Decimal> take_decimal(std::string_view& text);

}  // namespace troupe
