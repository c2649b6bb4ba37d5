#include "runtime/machine/watch.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/machine/cgroup_tree.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/posix/disk_use.hpp"

namespace troupe {

namespace {

constexpr Duration use_interval = 5s;

// Afterwards, `has_processes` means foreign ones. Process ids would not tell, from inside a container.
std::vector<CardSight> look_for_strangers(const std::function<std::set<GpuId>()>& held) {
  if (std::vector<CardSight> first = look_at_cards(); std::ranges::none_of(first, &CardSight::has_processes))
    return first;
  // On both sides of the look, since a replica may start or end meanwhile.
  std::set<GpuId> own = held();
  std::vector<CardSight> cards = look_at_cards();
  own.merge(held());
  for (CardSight& card : cards) card.has_processes = card.has_processes && !own.contains(card.use.id);
  return cards;
}

}  // namespace

MachineWatch::MachineWatch(std::vector<Path> disks, std::function<std::set<GpuId>()> held)
    : disks_(std::move(disks)), held_(std::move(held)), cards_(look_for_strangers(held_)) {
  sight_ = assess(cards_);
}

bool MachineWatch::look() {
  if (!cards_.empty())
    cards_ = gauge_.read({}, [held = held_] { return look_for_strangers(held); }).value_or(cards_);
  Sight now = assess(cards_);
  if (now.condition == sight_.condition &&
      (now.cards == sight_.cards || boot_time() < told_at_ + use_interval))
    return false;
  sight_ = std::move(now);
  told_at_ = boot_time();
  return true;
}

MachineWatch::Sight MachineWatch::assess(const std::vector<CardSight>& cards) const {
  Sight now;
  Condition& condition = now.condition;
  for (const CardFacts& facts : find_cards()) {
    Card& card = condition.cards.emplace_back(facts.card);
    if (card.id.value >= cards.size()) continue;
    const CardSight& seen = cards[card.id.value];
    now.cards.push_back(seen.use);
    card.fault = seen.fault;
    if (seen.has_processes) card.state = CardState::Foreign;
    if (!seen.fault.empty()) card.state = CardState::Failed;
  }
  for (const Path& disk : disks_) {
    if (const auto space = disk_space(disk))
      condition.disk = std::max(condition.disk, level_of(*space, sight_.condition.disk));
  }
  condition.unenforced = own_cgroups().unenforced(!condition.cards.empty());
  if (!condition.unenforced.empty()) {
    condition.obstacle = geteuid() == 0
                             ? "no control group for that is writable here"
                             : "Troupe is not root there, and has no control group delegated to it for that";
  }
  return now;
}

}  // namespace troupe
