#pragma once

#include <span>
#include <string_view>

namespace troupe {

struct ConsoleFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view plain;
  std::string_view gzipped;
};

// tools/console/build.ts writes this function. The page itself has the path "/".
std::span<const ConsoleFile> console_files();

}  // namespace troupe
