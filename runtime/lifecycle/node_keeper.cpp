#include "runtime/lifecycle/node_keeper.hpp"

#include <algorithm>

#include "runtime/base/rare.hpp"

namespace troupe {

namespace {

auto cards_in(const Profile& profile) {
  return std::ranges::count(profile.capacity.gpus, false, &Gpu::simulated);
}

bool heard(const NodeView& view) { return view.contact().reach == Contact::Reach::Heard; }

}  // namespace

void NodeKeeper::receive(AgentMessage message, NodeView& view, Uptime now) {
  // Nothing is sent again to a silent node, so its return must prompt that.
  if (!heard(view)) view.exchange().timed_out();
  std::optional<Stamp> stamp;
  if (auto* report = std::get_if<Report>(&message)) {
    stamp = report->header.stamp;
    view.receive(std::move(*report));
  }
  const auto* renewal = std::get_if<Renewal>(&message);
  if (renewal != nullptr) stamp = renewal->stamp;
  // A node counts as heard only together with its present state.
  if (stamp != view.exchange().seen()) return;
  presence_.heard(now);
  if (renewal == nullptr) return;
  presence_.renewal(*renewal);
  last_renewal_ = *renewal;
  unanswered_ = true;
}

void NodeKeeper::part() {
  parting_ = true;
  unanswered_ = true;
}

void NodeKeeper::judge(NodeView& view, const ClusterConfig& config, Moments at) {
  Contact contact{.reach = Contact::Reach::Heard};
  if (!member_) {
    contact = {.reach = Contact::Reach::Silent,
               .lapsed = presence_.longest_lease(at.uptime) == Duration{},
               .lost = true};
  } else if (!local_) {
    presence_.tick(at.uptime, config);
    contact = presence_.judge(at.uptime, config);
    // A restart of the controller does not begin the wait anew for a node that is known to be lost.
    contact.lost = contact.lost || (node_.lost && contact.reach == Contact::Reach::Silent);
  }
  contact.node = node_.name;
  // From the report itself, since the exits that come with that word must not be taken for failures.
  const auto& reported = view.profile();
  const std::optional<Time> leaves_at = (reported ? *reported : node_.profile).leaves_at;
  contact.evict =
      at.now >= std::min(node_.cordon.deadline.value_or(Time::max()), leaves_at.value_or(Time::max()));
  if (const auto& profile = view.profile()) {
    std::ranges::copy_if(profile->condition.cards, std::back_inserter(contact.failed_cards),
                         [](const Card& card) { return card.state == CardState::Failed; });
  }
  view.set_contact(std::move(contact));
}

bool NodeKeeper::departs(const NodeView& view, Time now) const {
  // Whoever lent the machine has killed whatever still ran there by then.
  constexpr Duration surely_gone = 3min;
  const auto& leaves_at = node_.profile.leaves_at;
  if (!member_ || !leaves_at || now < *leaves_at) return false;
  return !view.busy() || (view.contact().reach == Contact::Reach::Silent && now >= *leaves_at + surely_gone);
}

void NodeKeeper::survey(NodeView& view, const SharedConfig& latest, Uptime now) {
  const ClusterConfig& config = *latest;
  if (surveyed_under_ != latest) {
    surveyed_under_ = latest;
    entry_ = entry_of(node_.name, config);
  }
  const std::vector<Stray> abandoned = view.take_abandoned();
  if (heard(view) && view.profile()) {
    node_.strays = view.strays(node_.strays, std::exchange(node_.unsurveyed, false));
  } else {
    node_.strays.insert(node_.strays.end(), abandoned.begin(), abandoned.end());
  }
  for (Stray& stray : node_.strays) stray.spared = stray.spared && !view.contact().evict;
  if (const auto& profile = view.profile(); profile && local_) {
    node_.profile.condition = profile->condition;
  } else if (profile) {
    node_.renumbered = node_.renumbered || cards_in(*profile) != cards_in(node_.profile);
    node_.profile = *profile;
  }

  const PoolName pool = node_.pool;
  if (member_) node_ = shaped(std::move(node_), config, entry_);
  // Its tasks hold their room in the ledger of the pool that placed them.
  if (view.busy() && !pool.value.empty()) node_.pool = pool;
  node_ = assessed(std::move(node_), {.contact = view.contact(),
                                      .busy = view.busy(),
                                      .gpus_in_use = view.gpus_in_use(),
                                      .removed = !member_,
                                      .doubted = presence_.doubting()});
  node_.longest_lease = presence_.longest_lease(now);
  view.set_terms(
      {.on_lapse = config.on_lapse, .log_limit = config.log_limit, .usage_interval = config.metrics.interval},
      node_.strays);
}

bool NodeKeeper::prepare_grant(const NodeView& view, const ClusterConfig& config) {
  granting_.reset();
  if (!unanswered_ || !last_renewal_.wants_lease || !heard(view) || !view.agreed()) return false;
  unanswered_ = false;
  const Duration length = parting_ || last_renewal_.parting ? config.parting_lease() : config.lease;
  granting_.emplace(last_renewal_, length);
  node_.longest_lease = std::max(node_.longest_lease, length);
  return true;
}

Grant NodeKeeper::answer(const Renewal& renewal, NodeView& view, const ClusterConfig& config) const {
  return {.header = {.stamp = view.exchange().own(), .seen = renewal.stamp},
          .asked_at = renewal.asked_at,
          .heartbeat = config.heartbeat(),
          .parting = parting_ || renewal.parting};
}

std::optional<Grant> NodeKeeper::grant(NodeView& view, const ClusterConfig& config, Uptime now) {
  const auto pending = std::exchange(granting_, std::nullopt);
  if (!pending) return std::nullopt;
  // The write took time, in which a task may have been told that the node is silent.
  if (!heard(view) || !view.agreed()) {
    reached(Rare::GrantWithdrawn);
    unanswered_ = true;
    return std::nullopt;
  }
  Grant result = answer(pending->first, view, config);
  result.length = pending->second;
  result.parting = result.parting && result.length >= config.parting_lease();
  presence_.granted(result.asked_at, result.length, now);
  return result;
}

std::optional<Grant> NodeKeeper::take_pace(NodeView& view, const ClusterConfig& config) {
  if (!unanswered_ || last_renewal_.wants_lease || last_renewal_.heartbeat == config.heartbeat()) {
    return std::nullopt;
  }
  unanswered_ = false;
  return answer(last_renewal_, view, config);
}

bool NodeKeeper::parted(const NodeView& view, const ClusterConfig& config) const {
  return !heard(view) || !last_renewal_.wants_lease || last_renewal_.held_for >= config.parting_lease();
}

}  // namespace troupe
