#include "tools/cli/terminal_filter.hpp"

#include <utility>

#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

constexpr std::size_t incomplete = std::string_view::npos;

// The length of a sequence that sets colours, erases in the line or moves up; else 0.
std::size_t harmless_sequence(std::string_view bytes) {
  constexpr std::size_t longest = 48;
  if (bytes == "\x1b") return incomplete;
  if (!bytes.starts_with("\x1b[")) return 0;
  const std::size_t end = bytes.substr(0, longest).find_first_not_of("0123456789;", 2);
  if (end == std::string_view::npos) return bytes.size() < longest ? incomplete : 0;
  return std::string_view("mKA").find(bytes[end]) == std::string_view::npos ? 0 : end + 1;
}

}  // namespace

std::string TerminalFilter::feed(std::string_view bytes) {
  const std::string all = std::exchange(held_, {}).append(bytes);
  std::string out;
  for (std::string_view rest = all; !rest.empty();) {
    const std::size_t sequence = harmless_sequence(rest);
    const Character character = first_character(rest);
    const bool split = !character.code && rest.size() < 4 && rest.find('\n') == std::string_view::npos;
    if (sequence == incomplete || split) {
      held_ = rest;
      break;
    }
    const std::string_view piece = rest.substr(0, sequence != 0 ? sequence : character.length);
    const bool layout = std::string_view("\n\r\t\b").find(piece) != std::string_view::npos;
    styled_ = styled_ || sequence != 0;
    out += sequence != 0 || layout ? std::string(piece) : printable(piece);
    rest.remove_prefix(piece.size());
  }
  return out;
}

std::string TerminalFilter::finish() {
  return printable(std::exchange(held_, {})) + (std::exchange(styled_, false) ? "\x1b[0m" : "");
}

}  // namespace troupe
