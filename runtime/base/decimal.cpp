#include "runtime/base/decimal.hpp"

#include <limits>

namespace troupe {

std::optional<std::int64_t> Decimal::times(std::int64_t unit) const {
  const __int128 product = static_cast<__int128>(digits) * unit / divisor;
  if (product > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return static_cast<std::int64_t>(product);
}

std::optional<Decimal> take_decimal(std::string_view& text) {
  constexpr int most_digits = 18;
  Decimal number;
  int count = 0;
  bool after_point = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    if (letter == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (letter < '0' || letter > '9') break;
    if (++count > most_digits) return std::nullopt;
    number.digits = (number.digits * 10) + (letter - '0');
    if (after_point) number.divisor *= 10;
  }
  if (count == 0) return std::nullopt;
  return number;
}

}  // namespace troupe
