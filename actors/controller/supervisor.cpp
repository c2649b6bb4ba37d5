#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "runtime/supervision/verdict.hpp"

namespace troupe {
namespace {

// It returns decisions and stores nothing: all that it needs is in its Task's records.
class SupervisorShell {
 public:
  explicit SupervisorShell(const Self<SupervisorActor>& /*self*/) {}

  static void on(const Judge& request) {
    request.done(judge(*request.plan, request.attempt, request.replicas));
  }
};

}  // namespace

void start_supervisor(Directory& directory, TaskId task) {
  start_actor<SupervisorShell>(directory, supervisor_address(task), cluster_address().name);
}

}  // namespace troupe
