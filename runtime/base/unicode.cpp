#include "runtime/base/unicode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace troupe {
namespace {

std::string escape(const Character& character, char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\t') return "\\t";
  if (byte == '\r') return "\\r";
  if (character.length == 1) return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  return fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character.code.value_or(0)));
}

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return {};
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest.at(length) || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, length};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.code) return false;
    text.remove_prefix(character.length);
  }
  return true;
}

bool is_control(char32_t code) {
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || reorders;
}

static bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

std::string printable(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.code && !is_control(*character.code)) {
      result += text.substr(0, character.length);
    } else {
      result += escape(character, text.front());
    }
    text.remove_prefix(character.length);
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && length < 120) length += first_character(text.substr(length)).length;
  return "\"" + printable(text.substr(0, length)) + (length < text.size() ? "…\"" : "\"");
}

}  // namespace troupe
