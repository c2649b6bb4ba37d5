#include "tools/service/paging.hpp"

#include <algorithm>

#include "runtime/views/team_view.hpp"
#include "tools/service/cursors.hpp"

namespace troupe {
namespace {

// In the order of the keys, since only that holds still while items come and go.
void cut_page(Answer& answer, const Route& route, const std::string& after, std::uint32_t limit) {
  std::vector<Value>& items = answer.json.items;
  const auto key_of = [&](const Value& item) -> const std::string& { return item.find(route.page_by)->text; };
  std::erase_if(items, [&](const Value& item) { return key_of(item) <= after; });
  std::ranges::sort(items, {}, key_of);
  if (limit == 0 || items.size() <= limit) return;
  items.resize(limit);
  answer.next_cursor = write_cursor(std::string(route.id), key_of(items.back()));
}

}  // namespace

Reply<Answer> paging(const Route& route, Value& query, const Reply<Answer>& done) {
  Value asked = Value::map();
  for (const std::string_view name : {"limit", "cursor"}) {
    if (const Value* given = query.find(name)) asked.set(name, *given);
    query.erase(name);
  }
  if (asked.items.empty()) return done;
  const auto page = from_value<PageQuery>(asked);
  const std::string after = page.cursor ? read_cursor(std::string(route.id), *page.cursor, 1) : "";
  return Reply<Answer>([&route, after, limit = page.limit, done](Result<Answer> answer) {
    if (answer) cut_page(*answer, route, after, limit);
    done(std::move(answer));
  });
}

}  // namespace troupe
