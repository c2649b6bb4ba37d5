#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {

Result<> arrange_tensorflow(TaskPlan& plan) {
  constexpr auto known = name_list("chief", "master", "worker", "ps", "evaluator");
  const auto rank = [&](const Role& role) { return std::ranges::find(known, lower(role.name)); };
  for (const Role& role : plan.roles) {
    if (rank(role) == known.end()) {
      return failure(Fault::Invalid,
                     text("TensorFlow has no role {}; use chief, worker, ps or evaluator", role.name));
    }
    if (rank(role) < std::ranges::find(known, "worker") && role.replicas > 1) {
      return failure(Fault::Invalid, text("there can be only one {}; make the others workers", role.name));
    }
  }
  std::ranges::stable_sort(plan.roles, {}, rank);
  if (rank(plan.roles.front()) <= std::ranges::find(known, "worker")) return {};
  return failure(Fault::Invalid, "no role trains; add a chief or workers");
}

// Names and addresses hold nothing that JSON would have to escape.
StringMap tensorflow_variables(const Seat& seat) {
  Strings jobs;
  std::string own;
  std::uint32_t next = 0;
  for (const Role& role : seat.gang.plan.roles) {
    Strings members;
    for (std::uint32_t within = 0; within < role.replicas; ++within, ++next) {
      members.push_back(text(R"("{}")", endpoint_of(seat.gang.peers.at(next), 0)));
      if (next == seat.index.value) own = text(R"({{"type":"{}","index":{}}})", lower(role.name), within);
    }
    // An evaluator takes no part in the training.
    if (lower(role.name) != "evaluator")
      jobs.push_back(text(R"("{}":[{}])", lower(role.name), join(members, ",")));
  }
  return {{"TF_CONFIG", text(R"({{"cluster":{{{}}},"task":{}}})", join(jobs, ","), own)}};
}

}  // namespace troupe
