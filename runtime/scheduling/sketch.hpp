#pragma once

#include <deque>
#include <vector>

#include "runtime/scheduling/ledger.hpp"

namespace troupe {

// The free room of the ready nodes; those nodes once their tasks have ended; all nodes, with nothing on them.
enum class Against : std::uint8_t { FreeRoom, ReadyNodes, EmptyNodes };

// The rooms of a ledger's nodes, as they would be after some changes. Only changed rooms are copied.
class Sketch {
 public:
  explicit Sketch(const Ledger& ledger, Against against = Against::FreeRoom)
      : ledger_(&ledger), against_(against) {}

  // The free room, without all holders of this footing and weaker ones.
  Sketch(const Ledger& ledger, Footing gone) : ledger_(&ledger), against_(Against::FreeRoom), gone_(gone) {}

  [[nodiscard]] const Ledger& ledger() const { return *ledger_; }
  // Null if the node takes no work.
  [[nodiscard]] const Room* find(NodeNumber node) const {
    if (!places_.empty() && places_[node] != unchanged) {
      return places_[node] == closed ? nullptr : &changed_[places_[node] - 1];
    }
    const Ledger::Entry& entry = (*ledger_)[node];
    if (against_ == Against::EmptyNodes) return entry.hardware ? &entry.hardware->clean : nullptr;
    if (!entry.ready) return nullptr;
    return against_ == Against::FreeRoom ? &entry.without(gone_) : &entry.hardware->empty;
  }

  // Calls `look(node, room, likeness)` for those of these nodes that take work, in order.
  enum class Onward : std::uint8_t { Next, NoneAlike, Stop };
  template <class Look>
  void go_through(const std::vector<NodeNumber>& nodes, const Look& look) const {
    std::vector<std::uint8_t> passed_over(ledger_->likeness_extent());
    for (const NodeNumber node : nodes) {
      const Likeness alike = likeness(node);
      const Room* room = passed_over[alike] != 0 ? nullptr : find(node);
      if (room == nullptr) continue;
      const Onward onward = look(node, *room, alike);
      if (onward == Onward::Stop) return;
      if (onward == Onward::NoneAlike && alike != like_no_other) passed_over[alike] = 1;
    }
  }
  // The rooms of these nodes, each with how many of them are like it.
  [[nodiscard]] std::vector<std::pair<const Room*, std::int64_t>> alike_among(
      const std::vector<NodeNumber>& nodes) const;

  Room* change(NodeNumber node);
  void close(NodeNumber node);
  void close_all_but(const std::vector<NodeNumber>& nodes);

 private:
  static constexpr std::uint32_t unchanged = 0;
  static constexpr std::uint32_t closed = ~std::uint32_t{};

  [[nodiscard]] Likeness likeness(NodeNumber node) const {
    const bool as_it_is = against_ == Against::FreeRoom && gone_ == Footing::Firm &&
                          (places_.empty() || places_[node] == unchanged);
    return as_it_is ? ledger_->likeness(node) : like_no_other;
  }

  const Ledger* ledger_;
  Against against_;
  Footing gone_ = Footing::Firm;
  std::vector<std::uint32_t> places_;  // In `changed_`, from 1.
  std::deque<Room> changed_;
};

}  // namespace troupe
