#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/base/names.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/base/time.hpp"

namespace troupe {
namespace detail {

template <class T>
auto formattable(const T& value) {
  if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (requires { troupe::to_text(value); }) {
    return troupe::to_text(value);
  } else if constexpr (requires { value.value; }) {
    return formattable(value.value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string_view(value);
  } else {
    return value;
  }
}

template <class T>
using Formattable = std::remove_cvref_t<decltype(formattable(std::declval<const T&>()))>;

}  // namespace detail

// fmt::format that also takes ids, quantities, times and named enums.
template <class... Args>
std::string text(fmt::format_string<const detail::Formattable<Args>&...> pattern, const Args&... args) {
  return fmt::vformat(pattern, fmt::make_format_args(detail::formattable(args)...));
}

}  // namespace troupe
