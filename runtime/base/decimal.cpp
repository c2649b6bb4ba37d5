#include "runtime/base/decimal.hpp"

#include <limits>

#include "runtime/base/text.hpp"

namespace troupe {

std::optional<std::int64_t> Decimal::times(std::int64_t unit) const {
  const __int128 product = static_cast<__int128>(digits) * unit / divisor;
  if (product > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return static_cast<std::int64_t>(product);
}

namespace {

// Programs that write JSON turn 0.5 into 5e-01. False if the number is then out of range.
bool take_exponent(std::string_view& text, Decimal& number) {
  if (!text.starts_with('e') && !text.starts_with('E')) return true;
  std::string_view rest = text.substr(1);
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view written = rest.substr(0, rest.find_first_not_of("0123456789"));
  if (written.empty()) return true;
  text = rest.substr(written.size());
  std::int64_t& grows = negative ? number.divisor : number.digits;
  std::int64_t& shrinks = negative ? number.digits : number.divisor;
  for (auto left = parse_integer(written).value_or(99); left > 0 && number.digits != 0; --left) {
    if (shrinks % 10 == 0) {
      shrinks /= 10;
    } else if (grows > std::numeric_limits<std::int64_t>::max() / 10) {
      return false;
    } else {
      grows *= 10;
    }
  }
  return true;
}

}  // namespace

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
  if (count == 0 || !take_exponent(text, number)) return std::nullopt;
  return number;
}

}  // namespace troupe
