#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

constexpr std::uint32_t default_retries = 3;

class VolcanoJob {
 public:
  explicit VolcanoJob(Draft& draft) : draft_(draft), spec_(draft.spec()), plugins_(spec_["plugins"].take()) {}

  void read() {
    choose_type();
    for (const Field& task : spec_["tasks"].list()) read_task(task);
    if (draft_.task.type == WorkloadType::Mpi) serve_mpi();
    provide_hosts();
    read_volumes();
    read_policies(spec_["policies"], "");
    if (restarts_job_) {
      const std::uint32_t retries = spec_["maxRetry"].count().value_or(0);
      draft_.set_retries("Never", retries == 0 ? default_retries : retries);
    }
    spec_["maxRetry"].take();
    std::uint64_t replicas = 0;
    for (const auto& [name, role] : draft_.task.roles) replicas += role.replicas;
    if (spec_["minAvailable"].count().value_or(replicas) < replicas)
      spec_["minAvailable"].warn("ignored: all replicas start together");
    draft_.set_queue(spec_["queue"]);
    draft_.set_priority(spec_["priorityClassName"]);
    spec_["schedulerName"].take();
  }

 private:
  [[nodiscard]] bool has_plugin(const char* name) const {
    return plugins_ != nullptr && plugins_->find(name) != nullptr;
  }

  void choose_type() {
    const std::map<std::string, WorkloadType> types{{"pytorch", WorkloadType::Pytorch},
                                                    {"tensorflow", WorkloadType::Tensorflow},
                                                    {"mpi", WorkloadType::Mpi}};
    for (const Field& plugin : spec_["plugins"].entries()) {
      if (plugin.key() == "ray")
        plugin.fault("Troupe does not read this plugin; write a RayJob, or a task file with `type: ray`");
      if (!types.contains(plugin.key())) {
        if (plugin.key() != "ssh" && plugin.key() != "svc" && plugin.key() != "env") plugin.warn("ignored");
        continue;
      }
      // Its arguments say which task plays which part, as in --master=main.
      for (const Field& argument : plugin.list()) {
        const Strings halves = split(argument.word(), '=');
        if (halves.size() == 2 && halves[0].starts_with("--") && halves[0] != "--port")
          parts_[halves[1]] = halves[0].substr(2);
      }
    }
    for (const auto& [name, type] : types) {
      if (has_plugin(name.c_str())) draft_.task.type = type;
    }
  }

  void read_task(const Field& task) {
    const std::string written =
        task["name"] ? task["name"].word() : text("default{}", draft_.task.roles.size());
    const std::string name = parts_.contains(written) ? parts_.at(written) : written;
    if (!check_identifier(name) || draft_.role(name) != nullptr)
      task["name"].fault(in_quotes(name) + " cannot name a role here; rename it");
    Pod pod = read_pod(draft_, task["template"], name);
    pod.role.replicas = task["replicas"].as<std::uint32_t>({.most = most_replicas}).value_or(0);
    if (task["minAvailable"].count() < pod.role.replicas)
      task["minAvailable"].warn("ignored: all replicas start together");
    if (has_plugin("env")) {
      pod.role.env.insert(
          {{"VC_TASK_INDEX", "$(TROUPE_ROLE_INDEX)"}, {"VK_TASK_INDEX", "$(TROUPE_ROLE_INDEX)"}});
    }
    const std::uint32_t retries = task["maxRetry"].count().value_or(default_retries);
    if (lower(pod.restart_policy.word()) == "onfailure") draft_.set_retries("OnFailure", retries);
    const std::string words = join(pod.role.command ? pod.role.command->argv : pod.role.args, " ");
    const bool launches =
        words.find("mpirun") != std::string::npos || words.find("mpiexec") != std::string::npos;
    if (launches && has_plugin("ssh")) draft_.task.type = WorkloadType::Mpi;
    if (name == "master" || (launches && launcher_.empty())) launcher_ = name;
    if (pod.role.replicas > 0) read_policies(task["policies"], name);
    tasks_.push_back({.written = written, .name = name, .container = pod.container});
    draft_.task.roles.emplace_back(name, std::move(pod.role));
  }

  void read_policies(const Field& policies, const std::string& role) {
    for (const Field& policy : policies.list()) {
      Strings events{policy["event"].word()};
      for (const Field& event : policy["events"].list()) events.push_back(event.word());
      const auto on = [&](const char* event) { return std::ranges::count(events, event) != 0; };
      const std::string action = policy["action"].word();
      if (action == "CompleteJob" && on("TaskCompleted")) {
        if (!role.empty() && !draft_.task.decider) draft_.task.decider = role;
      } else if (action.starts_with("Restart") &&
                 (on("PodFailed") || on("TaskFailed") || on("*") || policy["exitCode"])) {
        restarts_job_ = true;
      } else if (action.starts_with("Restart") && on("PodEvicted")) {
        follow_evictions();
      } else if (!on("PodFailed") || (action != "AbortJob" && action != "TerminateJob")) {
        policy.warn("ignored: a failed replica fails its gang, and only that is retried");
      }
    }
  }

  // It comes back after an eviction or a lost node, but not after a failure of its own.
  void follow_evictions() {
    auto& recovery = draft_.task.fault_tolerance.settings;
    if (!recovery) {
      recovery = {
          .restarts = 0, .fail_fast = FailFastRequest{.exit_codes_up_to = 255}, .recover_hangs = false};
    }
    recovery->resubmits = std::max(spec_["maxRetry"].count().value_or(default_retries), 1U);
  }

  void serve_mpi() {
    Named<RoleRequest>& roles = draft_.task.roles;
    draft_.task.decider.reset();
    if (launcher_.empty())
      spec_["tasks"].fault("none is the master of the mpi plugin; name it with --master=TASK");
    for (std::size_t place = 0; place < roles.size(); ++place) {
      if (roles[place].first != launcher_) replace_ssh_server(roles[place].second, tasks_[place].container);
    }
    std::ranges::stable_partition(roles, [&](const auto& role) { return role.first == launcher_; });
    if (draft_.role("worker") != nullptr)
      roles.front().second.env.emplace("MPI_HOST", text("$({})", host_variable("worker", true)));
  }

  // What the svc plugin gives, which the others imply.
  void provide_hosts() {
    if (!has_plugin("svc") && draft_.task.type == WorkloadType::Command) return;
    for (const auto& [written, name, container] : tasks_) {
      const RoleRequest* role = draft_.role(name);
      if (role == nullptr) continue;
      const std::string hosts = text("$({})", host_variable(name, true));
      const std::string stem = host_variable(written, false).substr(host_variable("", false).size());
      draft_.task.env[text("VC_{}_HOSTS", stem)] = hosts;
      draft_.task.env[text("VC_{}_NUM", stem)] = text("{}", role->replicas);
      draft_.task.files[text("/etc/volcano/{}.host", join(split(written, '-'), "_"))] = hosts;
    }
  }

  void read_volumes() {
    for (const Field& volume : spec_["volumes"].list()) {
      MountRequest mount{.volume = if_any(volume["volumeClaimName"].word()),
                         .path = volume["mountPath"].word()};
      if (!mount.volume) {
        volume.fault("Troupe creates no volume; name one with volumeClaimName");
        continue;
      }
      for (const auto& [name, role] : draft_.task.roles) {
        mount.only.each = {name};
        draft_.task.mounts.push_back(mount);
      }
    }
  }

  struct Part {
    std::string written;
    std::string name;  // Of its role.
    Field container;
  };

  Draft& draft_;
  Field spec_;
  const Value* plugins_;
  StringMap parts_;  // Roles, by the names of tasks.
  std::vector<Part> tasks_;
  std::string launcher_;
  bool restarts_job_ = false;
};

}  // namespace

void import_volcano_job(Draft& draft) { VolcanoJob(draft).read(); }

}  // namespace troupe
