#include "runtime/formats/task_request.hpp"

#include "runtime/formats/volume_tables.hpp"
#include "runtime/monitoring/log_line.hpp"
#include "runtime/monitoring/patterns.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {

namespace {

constexpr std::int64_t most_processes = 1'000'000;
constexpr Rule slots_rule{.least = 1, .most = 4096};

Result<> check_signal(std::string_view written) {
  return parse_warning(written).map([](const auto& /*parsed*/) {});
}
Result<> check_array(std::string_view written) {
  return parse_array(written).map([](const auto& /*parsed*/) {});
}

}  // namespace

const Fields& table(const ResourceRequest* /*type*/) {
  using T = ResourceRequest;
  static const auto fields =
      Table<T>("ResourceRequest", Side::Input)
          .field<&T::gpus>("gpus", "Whole GPUs, or a fraction below 1 of a shared one. None by default.")
          .field<&T::cpus>("cpus", "A share, not a cap: 2, 0.5 or 500m. 1 by default.", {.least = 1})
          .field<&T::memory>("memory", "Set aside on the node: 512Mi, 16Gi or 16G. None by default.",
                             {.least = 1})
          .field<&T::storage>("storage", "The most ephemeral storage that it may use. No limit by default.",
                              {.least = 1})
          .field<&T::gpu_model>("gpu_model", "The GPU models that it may use.",
                                {.most = 64, .check = check_filled});
  return fields;
}

const Fields& table(const InitRequest* /*type*/) {
  using T = InitRequest;
  static const auto fields =
      Table<T>("InitRequest", Side::Input)
          .field<&T::name>("name", "For messages, and for a mount's `only`.",
                           {.check = check_identifier, .required = true})
          .field<&T::image>("image", "By default, its replica's.", {.most = 4096})
          .field<&T::command>("command", "By default, the image's own.")
          .field<&T::args>("args", "In place of a command: arguments for the image's entry point.")
          .field<&T::workdir>("workdir", "In place of the task's.", {.most = 4096, .check = check_filled})
          .field<&T::env>("env", "In addition to the task's.", {.check = check_variable});
  return fields;
}

const Fields& table(const SlurmRequest* /*type*/) {
  using T = SlurmRequest;
  constexpr Rule count{.least = 1, .most = most_processes};
  constexpr Rule file{.most = 4096, .check = check_filled};
  static const auto fields =
      Table<T>("SlurmRequest", Side::Input)
          .field<&T::tasks>(
              "tasks", "How many processes `srun` starts in all, in place of `slots` on each node.", count)
          .field<&T::cpus_per_task>("cpus_per_task", "For SLURM_CPUS_PER_TASK.", count)
          .field<&T::gpus_per_task>("gpus_per_task", "Each process of `srun` then sees only so many.", count)
          .field<&T::output>("output",
                             "A file that gets a copy of the log, with Slurm's %j, %x and the like.", file)
          .field<&T::error>("error", "A file that gets its stderr, in place of that.", file)
          .field<&T::input>("input", "The script's stdin.", file)
          .field<&T::append>("append", "Whether those files are added to in the first attempt too.")
          .field<&T::signal>("signal", "[B:]SIGNAL[@SECONDS] before the time limit.",
                             {.check = check_signal});
  return fields;
}

const Fields& table(const RoleRequest* /*type*/) {
  using T = RoleRequest;
  static const auto fields =
      Table<T>("RoleRequest", Side::Input)
          .field<&T::replicas>("replicas", "How many replicas have this role.",
                               {.least = 1, .most = most_replicas})
          .field<&T::resources>("resources", "For each replica; what is left out comes from the task's.")
          .field<&T::command>("command", "In place of the task's.")
          .field<&T::args>("args", "In place of the task's.")
          .field<&T::slots>("slots", "In place of the task's.", slots_rule)
          .field<&T::image>("image", "In place of the task's.", {.most = 4096})
          .field<&T::workdir>("workdir", "In place of the task's.", {.most = 4096, .check = check_filled})
          .field<&T::env>("env", "In addition to the task's.", {.check = check_variable})
          .field<&T::init>("init", "In place of the task's.", {.most = 16});
  return fields;
}

const Fields& table(const MountRequest* /*type*/) {
  using T = MountRequest;
  static const auto fields =
      Table<T>("MountRequest", Side::Input)
          .field<&T::volume>("volume", "A volume's name.", {.check = check_identifier})
          .field<&T::dataset>("dataset", "NAME or NAME:VERSION.", {.most = 127, .check = check_filled})
          .field<&T::model>("model", "NAME or NAME:VERSION.", {.most = 127, .check = check_filled})
          .field<&T::scratch>("scratch", "Or the name of a folder that starts empty in each replica.",
                              {.check = check_identifier})
          .field<&T::subpath>("subpath", "A folder within it.", {.most = 4096, .check = check_subpath})
          .field<&T::path>("path", "Where the replica sees it.",
                           {.most = 4096, .check = check_absolute_path, .required = true})
          .field<&T::access>("access",
                             "By default, all that its owner has on a volume, and r for the others.")
          .field<&T::only>("only", "The roles and init steps that get it; all by default.",
                           {.most = 128, .check = check_identifier});
  return fields;
}

const Fields& table(const HealthCheckRequest* /*type*/) {
  using T = HealthCheckRequest;
  static const auto fields =
      Table<T>("HealthCheckRequest", Side::Input)
          .field<&T::port>("port", "The name of one of the task's ports.")
          .field<&T::path>("path", "The HTTP path to ask for. Without it, a connection is enough.",
                           {.most = 1024})
          .field<&T::command>("command", "In place of an HTTP request.")
          .field<&T::timeout>("timeout", "How long it may fail; 10m by default.", {.least = 1});
  return fields;
}

const Fields& table(const MetricsPageRequest* /*type*/) {
  using T = MetricsPageRequest;
  constexpr Rule name{.most = 256, .check = check_filled};
  static const auto fields =
      Table<T>("MetricsPageRequest", Side::Input)
          .field<&T::port>("port", "The name of one of the task's ports.")
          .field<&T::path>("path", "/metrics by default.", {.most = 1024})
          .field<&T::requests>("requests", "Its counter of requests, if that has no usual name.", name)
          .field<&T::errors>("errors", "Its counter of failed requests.", name)
          .field<&T::latency>("latency", "Its histogram of their seconds.", name);
  return fields;
}

const Fields& table(const DependencyRequest* /*type*/) {
  using T = DependencyRequest;
  static const auto fields =
      Table<T>("DependencyRequest", Side::Input)
          .field<&T::task>("task", "The task to wait for, by id or name.", {.required = true})
          .field<&T::on>("on", "What it must do.");
  return fields;
}

const Fields& table(const FailFastRequest* /*type*/) {
  using T = FailFastRequest;
  static const auto fields =
      Table<T>("FailFastRequest", Side::Input)
          .field<&T::exit_codes>("exit_codes", "Exit codes that are not retried.", {.most = 256})
          .field<&T::exit_codes_up_to>("exit_codes_up_to", "And all from 1 up to this one.")
          .field<&T::patterns>("patterns",
                               "Regular expressions for the end of the log of a failure that is not retried.",
                               {.most = 256, .check = check_pattern});
  return fields;
}

const Fields& table(const RecoveryRequest* /*type*/) {
  using T = RecoveryRequest;
  static const auto fields =
      Table<T>("RecoveryRequest", Side::Input)
          .field<&T::restarts>("restarts", "In place, on the same nodes.", {.most = 10000})
          .field<&T::resubmits>("resubmits", "Placed again, when restarts are spent or a node is lost.",
                                {.most = 10000})
          .field<&T::hang_timeout>("hang_timeout", "How long it may make no progress; 30m by default.",
                                   {.least = 1})
          .field<&T::recover_hangs>("recover_hangs", "With false, a hang is only reported.")
          .field<&T::fail_fast>("fail_fast", "Failures that end the task at once.");
  return fields;
}

void Form<FaultTolerance>::read(Self& out, const Place& place, const Rule& rule) {
  if (!place.value.is_scalar()) {
    Form<RecoveryRequest>::read(out.settings.emplace(), place, rule);
    return;
  }
  bool on = false;
  Form<bool>::read(on, place, rule);
  if (on) out.settings.emplace();
}

Value Form<FaultTolerance>::write(const Self& value, Side /*side*/) { return to_value(value.settings); }

Value Form<FaultTolerance>::schema(const Rule& /*rule*/, Side /*side*/, Schemas& schemas) {
  return any_of(typed("boolean"), schema_of<RecoveryRequest>(schemas));
}

const Fields& table(const TaskRequest* /*type*/) {
  using T = TaskRequest;
  static const auto fields =
      Table<T>("TaskRequest", Side::Input)
          .field<&T::name>("name", "By default, that of the program.", {.most = 253, .check = check_filled})
          .field<&T::type>("type", "The workload type.")
          .field<&T::command>("command", "A string goes to bash; a list is a program and its arguments.")
          .field<&T::replicas>("replicas", "The size of the gang; 1 by default.",
                               {.least = 1, .most = most_replicas})
          .field<&T::roles>("roles", "In place of replicas: groups with their own size and command.",
                            {.most = 64, .check = check_identifier})
          .field<&T::resources>("resources", "For each replica.")
          .field<&T::pool>("pool", "By default the pool named default, or else the first.",
                           {.check = check_identifier})
          .field<&T::project>("project", "The project that it belongs to.", {.check = check_identifier})
          .field<&T::priority>("priority", "Higher priorities are placed first.")
          .field<&T::task_class>("class", "Whether it counts toward quotas, and what may preempt it.")
          .field<&T::time_limit>("time_limit", "How long it may run: 90s, 1h30m, 2d or 12:00:00.",
                                 {.least = 1})
          .field<&T::grace>("grace", "From SIGTERM to SIGKILL.")
          .field<&T::exclude>("exclude", "Nodes that it must not use.",
                              {.most = 4096, .check = check_identifier})
          .field<&T::workdir>("workdir", "Where it runs; through the API, the owner's home by default.",
                              {.most = 4096, .check = check_filled})
          .field<&T::env>("env", "Variables for every replica.", {.check = check_variable})
          .field<&T::inherit_env>("inherit_env", "Whether replicas get the submitter's environment.")
          .field<&T::inherited_env>("inherited_env",
                                    "That environment, as the client sends it. It is never shown.",
                                    {.check = check_variable})
          .field<&T::labels>("labels", "For finding tasks.", {.most = 64, .check = check_variable})
          .field<&T::visibility>("visibility",
                                 "With project, the members of its project may see and clone it.")
          .field<&T::spec>("spec",
                           "In place of resources: sizes that the pool offers, in order of preference.",
                           {.most = 16, .check = check_identifier})
          .field<&T::fallback_pools>("fallback_pools",
                                     "Where it may run as idle work while it waits in its own pool.",
                                     {.most = 16, .check = check_identifier})
          .field<&T::network_group>("network_group", "prefer, require or a group's name.",
                                    {.most = 253, .check = check_filled})
          .field<&T::image>("image", "An OCI image: in a registry, or a layout or an archive on the nodes.",
                            {.most = 4096})
          .field<&T::upload>("upload", "A folder to send along; through the API, sha256:DIGEST of an upload.",
                             {.most = 4096, .check = check_filled})
          .field<&T::secrets>("secrets", "Its owner's secrets to give it, as variables.",
                              {.most = 64, .check = check_secret_name})
          .field<&T::mounts>("mounts", "Volumes, datasets and models.", {.most = 64})
          .field<&T::output>("output", "The folder of its checkpoints. Writes there count as progress.",
                             {.most = 4096, .check = check_filled})
          .field<&T::progress_pattern>("progress_pattern",
                                       "A regular expression for its log, with the groups step and loss.",
                                       {.most = 1024, .check = check_progress_pattern})
          .field<&T::ports>("ports", "Named ports; 0 picks a free one.",
                            {.most = 16, .check = check_identifier})
          .field<&T::health_check>("health_check", "When a replica is ready.")
          .field<&T::metrics>("metrics", "Each replica's own page for Prometheus.")
          .field<&T::debug>("debug", "Whether a Ray cluster is kept after its job.")
          .field<&T::debug_hold>("debug_hold", "For how long; 600s by default. It turns debug on.")
          .field<&T::array>("array", "Members and how many run at once, as in 0-99%8.",
                            {.most = 65536, .check = check_array})
          .field<&T::after>("after", "Tasks that must end first.", {.most = 1000})
          .field<&T::singleton>("singleton",
                                "Whether it waits for its owner's earlier tasks of the same name to end.")
          .field<&T::hold>("hold", "Whether it waits for `troupe release`.")
          .field<&T::nodes>("nodes", "The only nodes that it may use.",
                            {.most = 4096, .check = check_identifier})
          .field<&T::spread>("spread", "Whether each replica needs a node of its own.")
          .field<&T::exclusive>("exclusive", "Whether each replica gets all CPUs and GPUs of its node.")
          .field<&T::decider>("decider", "The role whose success is the task's; the others are then stopped.",
                              {.check = check_identifier})
          .field<&T::slots>("slots", "Processes that torchrun, mpirun or srun starts in each replica.",
                            slots_rule)
          .field<&T::args>("args", "Arguments for the image's entry point, or for a slurm task's script.")
          .field<&T::init>("init", "Containers that run to their end before each replica's command.",
                           {.most = 16})
          .field<&T::files>("files", "Text files to create inside the image, by path.",
                            {.most = 256, .check = check_absolute_path})
          .field<&T::slurm>("slurm", "For a task of type slurm.")
          .field<&T::fault_tolerance>("fault_tolerance", "Automatic recovery.");
  return fields;
}

}  // namespace troupe
