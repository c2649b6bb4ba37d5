#include "tools/service/cursors.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/result.hpp"

namespace troupe {

std::string write_cursor(const std::string& order, const std::string& place) {
  std::string cursor = order + ".";
  for (const char byte : place) cursor += text("{:02x}", static_cast<unsigned char>(byte));
  return cursor;
}

std::string read_cursor(const std::string& order, const std::string& cursor, std::size_t shortest) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string place;
  for (std::size_t at = order.size() + 1; at + 1 < cursor.size(); at += 2) {
    place += static_cast<char>((digits.find(cursor[at]) * 16) + digits.find(cursor[at + 1]));
  }
  if (place.size() >= shortest && write_cursor(order, place) == cursor) return place;
  throw Failure(Fault::Invalid,
                "cursor: it is not from this list in this order; keep the order between pages, or begin "
                "again without it");
}

}  // namespace troupe
