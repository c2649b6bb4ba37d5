#include "runtime/uploads/ignore_rules.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace troupe {

// The first line is a path, and the rest a .gitignore.
void fuzz(std::string_view input) {
  const std::string path(input.substr(0, input.find('\n')));
  const std::string_view content = input.substr(path.size());
  if (content.find('\r') != std::string_view::npos) return;
  IgnoreRules plain;
  IgnoreRules saved;
  plain.add("", content);
  saved.add("", "\xEF\xBB\xBF" + join(split(content, '\n'), "\r\n\r\n"));
  require(plain.ignores(path, false) == saved.ignores(path, false), "line ends change nothing",
          printable(path));
  plain.add("", "!*");
  require(!plain.ignores(path, true), "the last pattern wins", printable(path));
}

}  // namespace troupe
