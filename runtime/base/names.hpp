#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

#include "runtime/base/text.hpp"

namespace troupe {

// An enum gets public names from a function `names(E)` that lists them in the order of its values.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires { names(E{}); };

template <class... Names>
constexpr auto name_list(Names... each) {
  return std::array<std::string_view, sizeof...(Names)>{each...};
}

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return names(E{}).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
std::optional<E> from_name(std::string_view name) {
  const auto all = names(E{});
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (lower(all.at(index)) == lower(trim(name))) return static_cast<E>(index);
  }
  return std::nullopt;
}

}  // namespace troupe
