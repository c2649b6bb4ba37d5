#include "persistence/records/cluster.hpp"

#include "runtime/base/unicode.hpp"
#include "runtime/views/config_view.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {

namespace {

Answer status_of(Service& service, const UserName& user) {
  const auto snapshot = service.store->snapshot();
  StatusView status = service.identity;
  status.cluster = service.system->config()->name;
  status.region = service.system->config()->region;
  status.user = user;
  for (const Node& node : read_nodes(*snapshot)) {
    ++status.nodes;
    if (node.status == NodeStatus::Ready) ++status.ready_nodes;
    status.gpus += static_cast<std::uint32_t>(node.capacity.gpus.size());
  }
  for (const Member& member : read_members(*snapshot)) {
    if (member.login_only && !member.removed_at) status.login_machines.push_back(member.name.value);
  }
  for (const std::string_view name : names(Status{})) {
    if (is_final(from_name<Status>(name).value_or(Status{}))) continue;
    status.tasks.emplace_back(name, tasks_in(*snapshot, Index::Live, {std::string(name)}).size());
  }
  return {.json = to_value(status)};
}

// Free room follows from the stored attempts, so this never disagrees with what tasks show.
Answer nodes_of(Service& service) {
  const auto snapshot = service.store->snapshot();
  const TaskReader reader(*snapshot);
  Ledger ledger;
  std::map<NodeName, std::vector<TenantView>> tenants;
  for (const Node& node : read_nodes(*snapshot)) ledger.set_node(node);
  for (const TaskId task : tasks_in(*snapshot, Index::Node)) {
    const auto state = ledger.holders().contains(task) ? std::nullopt : reader.state(task);
    if (!state) continue;
    Placement placement;
    for (const Replica& replica : reader.replicas(task, state->attempt)) placement.push_back(replica.slot);
    for (const Slot& slot : placement) {
      auto& there = tenants[slot.node];
      if (there.empty() || there.back().task != task) there.push_back({.task = task, .owner = state->owner});
      std::ranges::copy(slot.gpus, std::back_inserter(there.back().gpus));
    }
    ledger.hold({.task = task, .placement = std::move(placement)});
  }
  std::vector<NodeListing> listings = listings_of(ledger, service.system->board());
  for (NodeListing& node : listings) node.holders = std::move(tenants[node.name]);
  return {.json = to_value(listings)};
}

}  // namespace

void get_health(Service& /*service*/, const Call& /*call*/, const Reply<Answer>& done) {
  done(Answer{.json = Value::of("ok")});
}

// These two read every node and every live task, which must hold up no list and no submission.
void get_status(Service& service, const Call& call, const Reply<Answer>& done) {
  service.reckon(
      [&service, user = call.who.user, done] { done(guarded([&] { return status_of(service, user); })); });
}

void list_nodes(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  service.reckon([&service, done] { done(guarded([&] { return nodes_of(service); })); });
}

void apply_config(Service& service, const Call& call, const Reply<Answer>& done) {
  const bool dry_run = from_value<ApplyQuery>(call.query).dry_run;
  ClusterConfig config = service.plan_config(must(read_cluster(call.body)).request);
  const Strings changes = differences(with_team_rules(*service.system->config(), {}), config,
                                      read_nodes(*service.store->snapshot()));
  const Answer answer{.json = to_value(Applied{.applied = !dry_run, .changes = changes})};
  if (dry_run) {
    must(check_config(*service.store->snapshot(), config, true));
    done(answer);
    return;
  }
  Trail trail = call.trail;
  if (trail) trail->details = printable(join(changes, "; ").substr(0, 16384));
  service.system->configure(std::move(config), true, answer_with(answer, done), trail);
}

void shut_down(Service& service, const Call& call, const Reply<Answer>& done) {
  if (!service.shut_down) {
    throw Failure(Fault::Conflict,
                  "this is a cluster's controller, and `down` is for local mode; end it with SIGTERM or its "
                  "service manager");
  }
  service.closed = true;
  record(service, call.trail);
  done(status_of(service, call.who.user));
  service.shut_down();
}

}  // namespace troupe
