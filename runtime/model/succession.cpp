#include "runtime/model/succession.hpp"

#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

Result<ArrayRange> parse_array(std::string_view written) {
  constexpr std::int64_t largest = 1'000'000'000;
  const auto refuse = [&] {
    return failure(Fault::Invalid, in_quotes(written) +
                                       " is not a range; write indexes such as 0-99, 1,3,5 or 0-90:10, and "
                                       "then %8 for 8 at a time");
  };
  const auto number = [](const std::string& part) {
    const std::int64_t value = parse_integer(trim(part)).value_or(-1);
    return value > largest ? -1 : value;
  };
  const Strings halves = split(written, '%');
  const std::int64_t limit = halves.size() == 2 ? number(halves[1]) : 0;
  if (halves.empty() || halves.size() > 2 || limit < 0) return refuse();

  std::set<std::uint32_t> indexes;
  std::size_t listed = 0;
  for (const std::string& part : split(halves[0], ',')) {
    const Strings stepped = split(part, ':');
    const Strings ends = split(stepped.front(), '-');
    const std::int64_t first = number(ends.front());
    const std::int64_t last = number(ends.back());
    const std::int64_t step = stepped.size() == 2 ? number(stepped[1]) : 1;
    if (ends.size() > 2 || stepped.size() > ends.size() || first < 0 || last < first || step < 1)
      return refuse();
    for (std::int64_t index = first; index <= last; index += step) {
      if (++listed > most_members) {
        return failure(Fault::Invalid,
                       text("it has more than {} members; split it into several arrays", most_members));
      }
      indexes.insert(static_cast<std::uint32_t>(index));
    }
  }
  return ArrayRange{.indexes = {indexes.begin(), indexes.end()}, .limit = static_cast<std::uint32_t>(limit)};
}

}  // namespace troupe
