#pragma once

#include <bitset>
#include <string>

#include "runtime/base/text.hpp"

namespace troupe {

// Takes secrets out of a stream, wherever it is cut into pieces.
class Masker {
 public:
  explicit Masker(const Strings& secrets);

  // What may be the beginning of a secret is kept for the next call, unless this is the `last`.
  std::string pass(std::string_view bytes, bool last = false);

 private:
  Strings secrets_;  // The longest first.
  std::bitset<256> initials_;
  std::string kept_;
};

}  // namespace troupe
