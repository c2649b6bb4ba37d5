#include "runtime/formats/task_file.hpp"

#include "runtime/codec/codec.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/importers/job_file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace troupe {

// `submit` sends the request on as JSON, `--dry-run` prints it as YAML, and the store keeps the plan.
void fuzz(std::string_view input) {
  const SubmitContext context{.folder = "/work", .home = "/home/ana"};
  const auto job = read_job_file(input, "task.yaml");
  if (!accepted(job)) return;
  for (const Value& document : job->documents) {
    const auto file = read_task(document, context);
    if (!accepted(file)) continue;
    const TaskPlan& plan = file->resolved.plan;
    const Value request = to_value(file->request);
    for (const std::string& written : {to_json(request), to_yaml(request)}) {
      const auto again =
          expected(parse_documents(written, "again"), "what is written can be parsed", written);
      const auto twin = expected(read_task(again.at(0), context), "what is written is a task", written);
      require(twin.resolved.plan == plan, "what is written is the same task", written);
    }
    require(decode<TaskPlan>(encode(plan)) == plan, "a stored plan is the same", to_json(request));
  }
}

}  // namespace troupe
