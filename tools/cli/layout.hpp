#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/text.hpp"

// Text for people. Every cell and line is made printable here.
namespace troupe {

struct TableColumn {
  std::string title;
  unsigned dispensable = 0;  // In a narrow terminal the highest goes first; 0 stays.
  bool elastic = false;      // It may be cut short.
  bool status = false;       // It is coloured.
};

struct Style {
  std::optional<std::size_t> width;
  bool colour = false;

  static Style of_stdout();
};

std::size_t display_width(std::string_view content);

std::string render_table(std::vector<TableColumn> columns, std::vector<Strings> rows, const Style& style,
                         std::size_t indent = 0);

// Breaks at spaces. The first line starts with `lead`, and the others line up under its end.
std::string wrap(const std::string& lead, std::string_view content, const Style& style);

// Names and values, side by side. An entry with no value is left out.
std::string render_fields(const std::vector<std::pair<std::string, std::string>>& fields, const Style& style);

}  // namespace troupe
