#include "runtime/lifecycle/exchange.hpp"

#include <utility>

#include "runtime/base/rare.hpp"

namespace troupe {

bool Exchange::addresses_me(const Header& header) const {
  return header.seen.epoch == own_.epoch && header.seen.incarnation == own_.incarnation;
}

bool Exchange::receive(const Header& header) {
  if (header.stamp < seen_) {
    reached(Rare::StaleMessage);
    return false;
  }
  // A restarted peer has forgotten what it acknowledged.
  if (header.stamp.epoch != seen_.epoch || header.stamp.incarnation != seen_.incarnation) {
    acknowledged_ = {};
    due_ = Haste::Now;
  }
  if (addresses_me(header)) acknowledged_ = std::max(acknowledged_, header.seen);
  if (header.wants_answer) due_ = std::max(due_, Haste::Soon);
  return std::exchange(seen_, header.stamp) != header.stamp;
}

std::optional<Header> Exchange::send() {
  if (due_ != Haste::Now) return std::nullopt;
  due_ = Haste::None;
  return Header{.stamp = own_, .seen = seen_, .wants_answer = !acknowledged()};
}

}  // namespace troupe
