#pragma once

#include <compare>
#include <cstdint>

namespace troupe {

// A value that cannot be mixed up with another of the same representation.
template <class Tag, class Rep>
struct Strong {
  Rep value{};
  friend auto operator<=>(const Strong&, const Strong&) = default;
};

// A whole number of some unit, with the arithmetic that keeps the unit.
template <class Tag>
struct Amount {
  std::int64_t value = 0;

  friend auto operator<=>(Amount, Amount) = default;
  friend constexpr Amount operator+(Amount a, Amount b) { return {a.value + b.value}; }
  friend constexpr Amount operator-(Amount a, Amount b) { return {a.value - b.value}; }
  friend constexpr Amount operator*(Amount a, std::int64_t times) { return {a.value * times}; }
  friend constexpr std::int64_t operator/(Amount a, Amount b) { return a.value / b.value; }
  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
  constexpr Amount& operator-=(Amount other) { return *this = *this - other; }
  constexpr explicit operator bool() const { return value != 0; }
};

}  // namespace troupe
