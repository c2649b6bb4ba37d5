#pragma once

#include <string>
#include <vector>

#include "runtime/base/text.hpp"

namespace troupe {

// The patterns of the .gitignore files on the way to a folder, the outermost first.
class IgnoreRules {
 public:
  // `folder` is where the file is: empty for the top, or ending in a slash.
  void add(const std::string& folder, std::string_view content);

  // The folders above it must not be ignored.
  [[nodiscard]] bool ignores(const std::string& path, bool is_folder) const;

 private:
  struct Pattern {
    std::string folder;
    Strings parts;
    bool negated = false;
    bool only_folders = false;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace troupe
