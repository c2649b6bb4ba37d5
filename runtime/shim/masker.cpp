#include "runtime/shim/masker.hpp"

#include <algorithm>
#include <utility>

namespace troupe {

Masker::Masker(const Strings& secrets) {
  // A key of several lines is often printed with something before each.
  constexpr std::size_t telling_line = 8;
  for (const std::string& secret : secrets) {
    if (!secret.empty()) secrets_.push_back(secret);
    for (const std::string& line : split(secret, '\n')) {
      if (trim(line) != secret && trim(line).size() >= telling_line) secrets_.emplace_back(trim(line));
    }
  }
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
  for (const std::string& secret : secrets_) initials_.set(static_cast<unsigned char>(secret.front()));
}

std::string Masker::pass(std::string_view bytes, bool last) {
  if (secrets_.empty()) return std::string(bytes);
  const std::string all = std::exchange(kept_, {}).append(bytes);
  std::string out;
  for (std::string_view rest = all; !rest.empty();) {
    const auto fits = [&](const std::string& secret) {
      return rest.starts_with(secret) || (!last && secret.starts_with(rest));
    };
    const auto found = initials_[static_cast<unsigned char>(rest.front())]
                           ? std::ranges::find_if(secrets_, fits)
                           : secrets_.end();
    if (found == secrets_.end()) {
      out += rest.front();
      rest.remove_prefix(1);
    } else if (found->size() <= rest.size()) {
      out += "***";
      rest.remove_prefix(found->size());
    } else {
      kept_ = std::exchange(rest, {});
    }
  }
  return out;
}

}  // namespace troupe
