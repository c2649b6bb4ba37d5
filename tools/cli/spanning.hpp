#pragma once

#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"

// Lists that may span all contexts.
namespace troupe {

inline constexpr Option all_contexts_option{"--all-contexts", nullptr,
                                            "From every cluster that you have logged in to"};

struct Page {
  Value items = Value::list();  // Across contexts, each has its `context`.
  std::string next_cursor;
  StringMap silent;  // The contexts that did not answer, and why.
};

// Across contexts, it fails only if none answers.
Page fetch_page(const Arguments& arguments, const std::string& path);

// As JSON, CSV or a table. Across contexts a column is added, and those that did not answer are marked.
void print_page(const Arguments& arguments, Page page, std::vector<TableColumn> columns,
                std::vector<Strings> rows, std::string_view if_none);

}  // namespace troupe
