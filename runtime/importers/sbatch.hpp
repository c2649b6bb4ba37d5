#pragma once

#include <map>

#include "runtime/importers/notes.hpp"

namespace troupe {

// sbatch_text.cpp

// As UTF-8 with Unix line ends, if it has a line that starts with #SBATCH. It throws Failure.
std::optional<std::string> as_batch_script(std::string_view content, const std::string& source);

struct Directive {
  std::string value;
  Position position;
};
// By their long names; of each, the last.
using Directives = std::map<std::string, Directive>;

// It also warns of what in the rest of the script will not work as under Slurm.
Directives directives_of(const std::string& script, const std::string& source, Notes& notes);

// sbatch.cpp

Value import_sbatch(const std::string& script, const std::string& source, Notes& notes);

// Takes the directives one at a time, so that those which nobody took can be named.
class DirectiveReader {
 public:
  DirectiveReader(Directives directives, Notes& notes) : directives_(std::move(directives)), notes_(notes) {}

  [[nodiscard]] bool has(const std::string& option) const { return directives_.contains(option); }
  [[nodiscard]] bool is_overridden(std::string_view key) const { return notes_.is_overridden(key); }
  // `key` is that of a task file which it sets, if an option of `troupe` can replace that.
  std::optional<std::string> take(const std::string& option, std::string_view key = "");
  // Empty, after a fault, if `parse` fails.
  template <class T>
  std::optional<T> take(const std::string& option, Result<T> (*parse)(std::string_view),
                        std::string_view key = "") {
    const auto written = take(option, key);
    if (!written) return std::nullopt;
    const Result<T> parsed = parse(*written);
    if (!parsed) fault(option, parsed.error().message);
    return parsed ? std::optional(*parsed) : std::nullopt;
  }

  void warn(const std::string& option, std::string_view what);
  void fault(const std::string& option, std::string_view what);
  void name_the_rest();

 private:
  Directives directives_;
  std::set<std::string> taken_;
  Notes& notes_;
};

// sbatch_layout.cpp

// Nodes, tasks, CPUs, GPUs and memory.
void read_layout(DirectiveReader& reader, TaskRequest& task, SlurmRequest& job);

}  // namespace troupe
