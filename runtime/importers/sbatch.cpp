#include "runtime/importers/sbatch.hpp"

#include <algorithm>
#include <span>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {

namespace {

using Advice = std::pair<std::string_view, std::string_view>;

// Without these it would be another job.
constexpr std::array<Advice, 10> refused{{
    {"wrap", "a script has commands of its own; remove it"},
    {"begin", "Troupe has no start times; remove it, and use --hold and `troupe release`"},
    {"uid", "a task runs as its owner; remove it"},
    {"gid", "a task runs as its owner; remove it"},
    {"nodefile", "list the nodes with --nodelist"},
    {"export-file", "set the variables in the script, or with --env"},
    {"container", "name an OCI image with --image"},
    {"container-mounts", "only volumes can be mounted; remove it, and use --mount"},
    {"clusters", "choose the cluster with --context"},
    {"test-only", "remove it, and use --dry-run"},
}};

constexpr std::array<Advice, 9> ignored{{
    {"mail-type", "Troupe sends no mail; see `troupe alert`"},
    {"mail-user", "Troupe sends no mail; see `troupe alert`"},
    {"qos", "use --priority or --class"},
    {"nice", "use --priority"},
    {"priority", "use --priority with low, medium or high"},
    {"reservation", "a reservation serves the tasks of its project; use --project"},
    {"switches", "use --network-group require"},
    {"tmp", "no disk space is set aside; --storage sets a limit"},
    {"wait", "use `troupe run`"},
}};

// What Troupe does in any case.
constexpr auto implied = name_list("wait-all-nodes", "parsable", "quiet", "no-requeue", "ignore-pbs");

void read_dependencies(DirectiveReader& reader, TaskRequest& task) {
  const std::map<std::string, Outcome> kinds{{"after", Outcome::Start},
                                             {"afterany", Outcome::Any},
                                             {"afterok", Outcome::Success},
                                             {"afternotok", Outcome::Failure},
                                             {"aftercorr", Outcome::Each}};
  const auto written = reader.take("dependency", "after");
  for (const std::string& part : written && !written->empty() ? split(lower(*written), ',') : Strings{}) {
    Strings words = split(part, ':');
    if (parse_integer(words.front())) words.insert(words.begin(), "afterany");
    const auto is_id = [](const std::string& word) { return parse_integer(word) > 0; };
    if (part == "singleton") {
      task.singleton = true;
    } else if (kinds.contains(words.front()) && words.size() > 1 &&
               std::all_of(words.begin() + 1, words.end(), is_id)) {
      for (const std::string& id : std::span(words).subspan(1))
        task.after.push_back({.task = id, .on = kinds.at(words.front())});
    } else {
      reader.fault("dependency", in_quotes(part) +
                                     " cannot be honoured; write singleton, or after, afterok, afternotok, "
                                     "afterany or aftercorr with :ID, joined by commas");
    }
  }
}

void read_export(DirectiveReader& reader, TaskRequest& task) {
  const auto written = reader.take("export");
  if (!written) return;
  task.inherit_env = false;
  for (const std::string& part : split(*written, ',')) {
    const auto equals = part.find('=');
    const std::string word = lower(part);
    if (equals != std::string::npos) {
      task.env[part.substr(0, equals)] = part.substr(equals + 1);
    } else if (word != "none" && word != "nil") {
      if (word != "all" && !task.inherit_env)
        reader.warn("export", "it gets all of your variables, and not only " + in_quotes(part));
      task.inherit_env = true;
    }
  }
}

void read_queue(DirectiveReader& reader, TaskRequest& task) {
  if (const auto partitions = reader.take("partition", "pool")) {
    const Strings each = split(*partitions, ',');
    const std::string pool = join(split(each.front(), ':'), "-");
    task.pool = PoolName{pool};
    if (const auto sound = check_identifier(pool); !sound) reader.fault("partition", sound.error().message);
    if (pool != each.front())
      reader.warn("partition", "a pool's name has no colon, so it is read as " + printable(pool));
    if (each.size() > 1) {
      reader.warn("partition",
                  "it queues only in the first; --fallback-pools lets it run in others as idle work");
    }
  }
  if (const auto account = reader.take("account", "project")) {
    if (check_identifier(*account)) task.project = account;
    if (!task.project) reader.warn("account", "ignored: it cannot be a project's name; use --project");
  }
  if (const auto limit = reader.take("time", parse_slurm_time, "time_limit"); limit > Duration{})
    task.time_limit = limit;
  if (reader.take("hold")) task.hold = true;
  if (const auto array = reader.take("array", "array")) {
    if (const auto range = parse_array(*array); !range) reader.fault("array", range.error().message);
    task.array = array;
  }
  if (const auto mode = reader.take("exclusive")) {
    task.exclusive = true;
    if (!mode->empty()) reader.warn("exclusive", "it shares its nodes with nobody");
  }
  // Slurm requeues after a lost node or a preemption, and never after the script's own failure.
  if (reader.take("requeue")) {
    task.fault_tolerance.settings = {.restarts = 0,
                                     .resubmits = 5,
                                     .fail_fast = FailFastRequest{.exit_codes_up_to = 255},
                                     .recover_hangs = false};
  }
}

void read_files(DirectiveReader& reader, TaskRequest& task, SlurmRequest& job) {
  const auto file = [&](const char* option) { return if_any(reader.take(option).value_or("")); };
  job.output = file("output");
  job.error = file("error");
  job.input = file("input");
  if (lower(reader.take("open-mode").value_or("")).starts_with('a')) job.append = true;
  task.workdir = reader.take("chdir", "workdir");
  if (const auto inside = reader.take("container-workdir", "workdir")) task.workdir = inside;
  task.image = reader.take("container-image", "image");
  if (task.image) std::ranges::replace(*task.image, '#', '/');
  if (reader.take("signal", parse_warning)) job.signal = reader.take("signal");
  if (const auto comment = reader.take("comment")) task.labels["comment"] = *comment;
}

}  // namespace

std::optional<std::string> DirectiveReader::take(const std::string& option, std::string_view key) {
  const auto found = directives_.find(option);
  if (found == directives_.end()) return std::nullopt;
  taken_.insert(option);
  const auto& [value, position] = found->second;
  const auto placeholder = placeholder_in_value(value);
  if (!placeholder) return value;
  if (notes_.is_overridden(key)) return std::nullopt;
  if (placeholder->starts_with('$')) {
    fault(option,
          in_quotes(*placeholder) +
              " is an unfilled placeholder, since no variable is replaced in a directive; write its value");
  } else {
    notes_.check_filled_in(position, "--" + option, placeholder);
  }
  return std::nullopt;
}

void DirectiveReader::warn(const std::string& option, std::string_view what) {
  if (has(option)) notes_.warn(directives_.at(option).position, "--" + option, what);
}

void DirectiveReader::fault(const std::string& option, std::string_view what) {
  notes_.fault(directives_.at(option).position, "--" + option, what);
}

void DirectiveReader::name_the_rest() {
  for (const auto& [option, directive] : directives_) {
    if (taken_.contains(option) || std::ranges::count(implied, option) != 0) continue;
    const auto* harmful = std::ranges::find(refused, option, &Advice::first);
    const auto* known = std::ranges::find(ignored, option, &Advice::first);
    if (harmful != refused.end() && !(option == "begin" && lower(directive.value) == "now")) {
      fault(option, text("it cannot be honoured: {}", harmful->second));
    } else {
      warn(option,
           text("ignored: {}", known != ignored.end() ? known->second : "Troupe has nothing like it"));
    }
  }
}

Value import_sbatch(const std::string& script, const std::string& source, Notes& notes) {
  DirectiveReader reader(directives_of(script, source, notes), notes);
  TaskRequest task{.name = if_any(reader.take("job-name", "name").value_or("")),
                   .type = WorkloadType::Slurm,
                   .command = Command{.script = script}};
  if (!task.name) task.name = source == "stdin" ? "sbatch" : printable(source.substr(source.rfind('/') + 1));
  SlurmRequest job;
  read_layout(reader, task, job);
  read_queue(reader, task);
  read_dependencies(reader, task);
  read_export(reader, task);
  read_files(reader, task, job);
  reader.name_the_rest();
  task.slurm = job;
  return document_of(task, {.source = std::make_shared<const std::string>(source), .line = 1});
}

}  // namespace troupe
