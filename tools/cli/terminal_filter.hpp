#pragma once

#include <string>
#include <string_view>

namespace troupe {

// Makes a program's output safe on a terminal. Colours and what progress bars need pass; any other
// control sequence, and any byte that is not UTF-8, is shown as an escape.
class TerminalFilter {
 public:
  // May hold back the start of a character or a sequence until the rest comes.
  std::string feed(std::string_view bytes);
  // What was held back, and the end of any colour.
  std::string finish();

 private:
  std::string held_;
  bool styled_ = false;
};

}  // namespace troupe
