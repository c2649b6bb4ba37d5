#include "runtime/access/node_rules.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_rules = 4096;
constexpr std::ptrdiff_t most_own_policies = 32;

void forget_ended(NodeRules& rules, Time now) {
  std::erase_if(rules.policies, [&](const NodePolicy& policy) { return policy.expired(now); });
  std::erase_if(rules.reservations,
                [&](const NodeReservation& reservation) { return reservation.until <= now; });
  if (rules.policies.size() + rules.reservations.size() >= most_rules) {
    throw Failure(
        Fault::Conflict,
        text("the cluster is at its limit of {} policies and reservations; delete some first", most_rules));
  }
}

void check(NodePolicy& policy, const Principal& who, Time now) {
  if (policy.nodes.each.empty()) throw Failure(Fault::Invalid, "the policy names no node; list at least one");
  if (policy.expired(now)) {
    throw Failure(Fault::Invalid,
                  text("expires: {} has passed; give a later time", policy.expires.value_or(now)));
  }
  if (!policy.personal) return;
  const Strings own{policy.owner.value};
  if (!policy.projects.each.empty() || (!policy.users.each.empty() && policy.users.each != own)) {
    throw Failure(Fault::Forbidden,
                  who.administrator
                      ? text("the policy is {}'s own; add another for other users", policy.owner)
                      : "only an administrator may make a policy for other users or for projects; leave "
                        "those out, and it is for you alone");
  }
  policy.users.each = own;
}

std::pair<std::vector<NodePolicy>*, std::vector<NodePolicy>::iterator> find_to_change(Rulebook& book,
                                                                                      const std::string& name,
                                                                                      const Principal& who) {
  for (auto* policies : {&book.added.policies, &book.of_file}) {
    const auto found = std::ranges::find(*policies, name, &NodePolicy::name);
    if (found == policies->end()) continue;
    must(authorize(who, Action::ChangePolicy, found->personal ? found->owner : UserName{}));
    return {policies, found};
  }
  throw Failure(Fault::NotFound,
                text("there is no policy {}; `troupe policy ls` lists them", in_quotes(name)));
}

}  // namespace

bool is_member(const Principal& who, const std::string& project, const ClusterSettings& settings) {
  const auto found = std::ranges::find(settings.projects, project, &Project::name);
  return who.administrator || found == settings.projects.end() ||
         (found->members.empty() && found->admins.empty()) || found->has(who.user);
}

std::vector<NodePolicy> policies_for(const Principal& who, const Rulebook& book,
                                     const ClusterSettings& settings, Time now) {
  const auto bears = [&](const NodePolicy& policy) {
    const auto joined = [&](const std::string& project) { return is_member(who, project, settings); };
    return !policy.expired(now) && (who.administrator || policy.covers(who.user, "") ||
                                    std::ranges::any_of(policy.projects.each, joined));
  };
  std::vector<NodePolicy> policies;
  std::ranges::copy_if(book.added.policies, std::back_inserter(policies), bears);
  std::ranges::copy_if(book.of_file, std::back_inserter(policies), bears);
  std::ranges::stable_sort(policies, natural_less, &NodePolicy::name);
  return policies;
}

void add_policy(Rulebook& book, NodePolicy policy, const Principal& who, Time now) {
  forget_ended(book.added, now);
  policy.owner = who.user;
  policy.personal = !authorize(who, Action::Administer);
  check(policy, who, now);
  if (std::ranges::count(book.added.policies, policy.name, &NodePolicy::name) +
          std::ranges::count(book.of_file, policy.name, &NodePolicy::name) !=
      0) {
    throw Failure(
        Fault::Conflict,
        text("a policy is already named {}; choose another name, or change it with `troupe policy edit`",
             in_quotes(policy.name)));
  }
  if (policy.personal &&
      std::ranges::count(book.added.policies, who.user, &NodePolicy::owner) >= most_own_policies) {
    throw Failure(Fault::Conflict,
                  text("you are at the limit of {} policies; delete one first", most_own_policies));
  }
  book.added.policies.push_back(std::move(policy));
}

void replace_policy(Rulebook& book, NodePolicy policy, const Principal& who, Time now) {
  NodePolicy& stored = *find_to_change(book, policy.name, who).second;
  policy.owner = stored.owner;
  policy.personal = stored.personal;
  check(policy, who, now);
  stored = std::move(policy);
}

void remove_policy(Rulebook& book, const std::string& name, const Principal& who) {
  const auto [policies, found] = find_to_change(book, name, who);
  policies->erase(found);
}

void add_reservation(Rulebook& book, NodeReservation reservation, Time now) {
  forget_ended(book.added, now);
  if (reservation.until <= std::max(reservation.from, now)) {
    throw Failure(
        Fault::Invalid,
        text("the reservation would end at {}, which is not after both now and its start; give a later end",
             reservation.until));
  }
  for (const NodeReservation& other : book.added.reservations) {
    if (other.name == reservation.name) {
      throw Failure(Fault::Conflict,
                    text("a reservation is already named {}; choose another --name", in_quotes(other.name)));
    }
    const auto shared = std::ranges::find_first_of(reservation.nodes.each, other.nodes.each);
    if (other.project && reservation.project && other.project != reservation.project &&
        shared != reservation.nodes.each.end() && other.from < reservation.until &&
        reservation.from < other.until) {
      throw Failure(Fault::Conflict,
                    text("reservation {} has node {} for project {} until {}; choose other nodes or times",
                         other.name, *shared, *other.project, other.until));
    }
  }
  book.added.reservations.push_back(std::move(reservation));
}

void remove_reservation(Rulebook& book, const std::string& name) {
  if (std::erase_if(book.added.reservations, [&](const NodeReservation& each) { return each.name == name; }) >
      0) {
    return;
  }
  throw Failure(Fault::NotFound,
                text("there is no reservation {}; `troupe admin reservations` lists them", in_quotes(name)));
}

}  // namespace troupe
