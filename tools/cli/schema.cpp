#include "runtime/formats/editor_schema.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/usage.hpp"

namespace troupe {

CliCommand schema_command() {
  static constexpr Option kind{"task|cluster", nullptr, "The kind of file"};
  return {.name = "schema",
          .summary = "Print the JSON Schema of task or cluster files, for an editor",
          .operands = Operands::One,
          .operand = kind,
          .example = "troupe schema task > task.schema.json",
          .run = [](const Arguments& arguments) {
            const bool task = chosen_word(kind, arguments) == "task";
            print_json(task ? task_file_schema() : cluster_file_schema());
            return 0;
          }};
}

}  // namespace troupe
