#include "persistence/records/cluster.hpp"

#include "tools/service/handlers.hpp"

namespace troupe {

void get_health(Service& /*service*/, const Call& /*call*/, const Reply<Answer>& done) {
  done(Answer{.json = Value::of("ok")});
}

void get_status(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  StatusView status = service.identity;
  for (const Node& node : read_nodes(*snapshot)) {
    ++status.nodes;
    status.gpus += static_cast<std::uint32_t>(node.capacity.gpus.size());
  }
  for (const std::string_view name : names(Status{})) {
    if (is_final(from_name<Status>(name).value_or(Status{}))) continue;
    status.tasks.emplace_back(name, tasks_in(*snapshot, Index::Live, {std::string(name)}).size());
  }
  done(Answer{.json = to_value(status)});
}

// Free room follows from the stored attempts, so this never disagrees with what tasks show.
void list_nodes(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const TaskReader reader(*snapshot);
  Ledger ledger;
  for (const Node& node : read_nodes(*snapshot)) ledger.set_node(node);
  for (const TaskId task : tasks_in(*snapshot, Index::Node)) {
    const auto state = ledger.holdings().contains(task) ? std::nullopt : reader.state(task);
    if (!state) continue;
    Placement placement;
    for (const Replica& replica : reader.replicas(task, state->attempt)) placement.push_back(replica.slot);
    ledger.hold(task, std::move(placement));
  }
  done(Answer{.json = to_value(listings_of(ledger))});
}

void shut_down(Service& service, const Call& call, const Reply<Answer>& done) {
  service.closed = true;
  get_status(service, call, done);
  service.shut_down();
}

}  // namespace troupe
