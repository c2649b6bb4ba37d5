#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/views/rule_view.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {

namespace {

// Whether a task that holds room may still run there when the reservation, which is for others, begins.
bool runs_into(const Task& task, const NodeReservation& reservation, Time now) {
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr || reservation.project == task.plan->project || reservation.until <= now) {
    return false;
  }
  const auto reserved = [&](const NodeName& node) {
    return std::ranges::count(reservation.nodes.each, node.value) != 0;
  };
  const auto left = time_left(task);
  return std::ranges::any_of(attempt->nodes, reserved) &&
         (!left || attempt->started_at.value_or(now) + *left > reservation.from);
}

Value view_of(Service& service, const NodeReservation& reservation) {
  const auto snapshot = service.store->snapshot();
  std::set<TaskId> there;
  for (const auto& node : reservation.nodes.each) {
    for (const TaskId task : tasks_in(*snapshot, Index::Node, {node})) there.insert(task);
  }
  ReservationView view{reservation};
  TaskReader reader(*snapshot);
  for (const TaskId id : there) {
    if (const auto task = reader.task(id); task && runs_into(*task, reservation, service.clock->now())) {
      view.tasks.push_back(id);
    }
  }
  return to_value(view);
}

std::string free_name(const std::string& stem, const std::vector<NodeReservation>& taken) {
  for (int number = 1;; ++number) {
    std::string name = text("{}-{}", stem.substr(0, 56), number);
    if (std::ranges::count(taken, name, &NodeReservation::name) == 0) return name;
  }
}

}  // namespace

void check_nodes(Service& service, const Strings& nodes) {
  for (const auto& node : nodes) {
    if (!knows_node(service, {node})) {
      throw Failure(Fault::NotFound, text("there is no node {}; `troupe nodes` lists them", in_quotes(node)));
    }
  }
}

void check_extension(Service& service, const Task& task, Duration time_limit) {
  Task extended = task;
  extended.state.settings.time_limit = time_limit;
  const Time now = service.clock->now();
  const auto snapshot = service.store->snapshot();
  for (const NodeName& node :
       task.live_attempt() != nullptr ? task.attempts.back().nodes : std::vector<NodeName>{}) {
    const auto leaves_at = read_node(*snapshot, node).value_or(Node{}).profile.leaves_at;
    if (leaves_at &&
        runs_into(extended, {.nodes = {{node.value}}, .from = *leaves_at, .until = Time::max()}, now)) {
      throw Failure(Fault::Conflict, text("node {} leaves at {}; choose a time limit that ends before then",
                                          node, *leaves_at));
    }
  }
  for (const NodeReservation& reservation : service.system->rulebook().added.reservations) {
    if (runs_into(task, reservation, now) || !runs_into(extended, reservation, now)) continue;
    throw Failure(
        Fault::Conflict,
        text("reservation {} sets its nodes aside from {}; choose a time limit that ends before then",
             reservation.name, reservation.from));
  }
}

void list_reservations(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  std::vector<NodeReservation> reservations = service.system->rulebook().added.reservations;
  std::ranges::stable_sort(reservations, {}, &NodeReservation::from);
  Value views = Value::list();
  for (const NodeReservation& reservation : reservations) {
    if (reservation.until > service.clock->now()) views.items.push_back(view_of(service, reservation));
  }
  done(Answer{.json = std::move(views)});
}

void post_reservation(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto request = from_value<ReservationRequest>(call.body);
  if (request.until.has_value() == request.length.has_value() || request.nodes.each.empty()) {
    throw Failure(Fault::Invalid,
                  "a reservation needs nodes and one end: give either --for, such as 2h, or --until");
  }
  check_nodes(service, request.nodes.each);
  const Time now = service.clock->now();
  const Time from = request.from.value_or(now);
  const NodeReservation reservation{
      .name = request.name.value_or(
          free_name(request.project.value_or("maintenance"), service.system->rulebook().added.reservations)),
      .nodes = request.nodes,
      .from = from,
      .until = request.until.value_or(from + request.length.value_or(Duration{})),
      .project = request.project,
      .by = call.who.user};
  service.system->edit_rules([reservation, now](Rulebook& book) { add_reservation(book, reservation, now); },
                             answer_with({.json = view_of(service, reservation)}, done), call.trail);
}

void delete_reservation(Service& service, const Call& call, const Reply<Answer>& done) {
  Answer last;
  for (const NodeReservation& reservation : service.system->rulebook().added.reservations) {
    if (reservation.name == call.subject) last.json = view_of(service, reservation);
  }
  service.system->edit_rules([name = call.subject](Rulebook& book) { remove_reservation(book, name); },
                             answer_with(last, done), call.trail);
}

}  // namespace troupe
