#include "tools/cli/layout.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <functional>
#include <map>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t shortest_cut = 16;

std::size_t width_of(const Character& character) {
  if (character.length == 1) return 1;
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(character.code.value_or(0)));
  uselocale(before);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

// How many bytes fit in so many columns.
std::size_t fitting(std::string_view content, std::size_t width) {
  std::size_t length = 0;
  for (std::size_t used = 0; length < content.size();) {
    const Character character = first_character(content.substr(length));
    used += width_of(character);
    if (used > width) break;
    length += character.length;
  }
  return length;
}

std::string cut(const std::string& content, std::size_t width) {
  return display_width(content) <= width ? content : content.substr(0, fitting(content, width - 1)) + "…";
}

std::string coloured(const std::string& status) {
  static const std::map<std::string, const char*> codes{
      {"Running", "36"},     {"Succeeded", "32"},   {"Ready", "32"},    {"Failed", "31"},
      {"Error", "31"},       {"Lost", "31"},        {"Queued", "33"},   {"Stopping", "33"},
      {"Unreachable", "31"}, {"Quarantined", "31"}, {"Cordoned", "33"}, {"Draining", "33"},
      {"Paused", "33"},      {"NoReadyNodes", "31"}};
  const auto code = codes.find(status);
  return code == codes.end() ? status : text("\x1b[{}m{}\x1b[0m", code->second, status);
}

// By column; 0 for one that is left out.
using Widths = std::vector<std::size_t>;

std::size_t total(const Widths& widths) {
  std::size_t sum = 0;
  for (const std::size_t width : widths) sum += width == 0 ? 0 : width + gap;
  return sum - gap;
}

// Narrows the widest column, again and again, but none below its floor.
Widths shrunk(Widths widths, std::size_t room, const std::function<std::size_t(std::size_t)>& floor) {
  while (total(widths) > room) {
    std::size_t* widest = nullptr;
    for (std::size_t index = 0; index < widths.size(); ++index) {
      if (widths[index] > floor(index) && (widest == nullptr || widths[index] > *widest)) {
        widest = &widths[index];
      }
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

// Cuts elastic columns a little, then leaves out dispensable ones, then cuts whatever is widest.
Widths fit(const std::vector<TableColumn>& columns, Widths widths, std::size_t room) {
  const auto elastic_to = [&](std::size_t floor) {
    return [&, floor](std::size_t index) { return columns[index].elastic ? floor : room; };
  };
  const auto rank = [&](std::size_t index) { return widths[index] == 0 ? 0 : columns[index].dispensable; };
  for (std::size_t& width : widths) width = std::min(width, room);
  while (total(shrunk(widths, room, elastic_to(shortest_cut))) > room) {
    std::size_t victim = 0;
    for (std::size_t index = 0; index < widths.size(); ++index) {
      victim = rank(index) > rank(victim) ? index : victim;
    }
    if (rank(victim) == 0) break;
    widths[victim] = 0;
  }
  return shrunk(shrunk(widths, room, elastic_to(4)), room, [](std::size_t /*index*/) { return 2; });
}

}  // namespace

Style Style::of_stdout() { return {.width = terminal_width(), .colour = use_colour()}; }

std::size_t display_width(std::string_view content) {
  if (std::ranges::all_of(content, [](unsigned char letter) { return letter < 0x80; })) return content.size();
  std::size_t width = 0;
  while (!content.empty()) {
    const Character character = first_character(content);
    width += width_of(character);
    content.remove_prefix(character.length);
  }
  return width;
}

std::string render_table(std::vector<TableColumn> columns, std::vector<Strings> rows, const Style& style,
                         std::size_t indent) {
  Strings& titles = *rows.emplace(rows.begin());
  for (TableColumn& column : columns) titles.push_back(std::move(column.title));
  std::vector<std::size_t> widths(columns.size());
  for (Strings& row : rows) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      row[index] = printable(row[index]);
      widths[index] = std::max(widths[index], display_width(row[index]));
    }
  }
  if (style.width) widths = fit(columns, widths, *style.width - indent);

  std::string out;
  std::string line;
  for (Strings& row : rows) {
    line.assign(indent, ' ');
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (widths[index] == 0) continue;
      std::string& cell = row[index];
      if (style.width) cell = cut(cell, widths[index]);
      style.colour&& columns[index].status ? line += coloured(cell) : line += cell;
      line.append(widths[index] - display_width(cell) + gap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (style.colour && &row == rows.data()) line = text("\x1b[1m{}\x1b[0m", line);
    out.append(line) += '\n';
  }
  return out;
}

std::string wrap(const std::string& lead, std::string_view content, const Style& style) {
  const std::string safe = printable(content);
  const std::size_t indent = display_width(lead);
  if (!style.width || *style.width < indent + 4) return lead + safe + "\n";
  std::string out = lead;
  for (std::string_view rest = safe;;) {
    const std::size_t length = fitting(rest, *style.width - indent);
    if (length == rest.size()) return out.append(rest) + "\n";
    const std::size_t space = rest.rfind(' ', length);
    const bool at_space = space != std::string_view::npos && space > 0;
    out.append(rest.substr(0, at_space ? space : length)).append("\n").append(indent, ' ');
    rest.remove_prefix(at_space ? space + 1 : length);
  }
}

std::string render_fields(const std::vector<std::pair<std::string, std::string>>& fields,
                          const Style& style) {
  std::size_t width = 0;
  for (const auto& [name, value] : fields) width = std::max(width, value.empty() ? 0 : name.size());
  std::string out;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) out += wrap(name + std::string(width + gap - name.size(), ' '), value, style);
  }
  return out;
}

}  // namespace troupe
