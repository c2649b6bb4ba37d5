#include "runtime/diagnosis/diagnosis.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/version.hpp"

namespace troupe::doctor {

namespace {

using enum Level;
using Kind = ControllerFacts::Kind;
using Answer = JoinFacts::Answer;

// Someone who only sends commands to a cluster elsewhere needs nothing that a daemon does.
Level for_a_daemon(const Facts& facts) {
  const Kind kind = facts.controller.kind;
  return facts.joins.empty() && (kind == Kind::Remote || kind == Kind::Service) ? Warning : Problem;
}

Check libraries(const Facts& facts) {
  if (!facts.missing_library.empty()) {
    return {"libraries", for_a_daemon(facts),
            facts.missing_library + " cannot be loaded, so no daemon starts",
            "Install libcaf-core0.17, or use the tarball, which carries it."};
  }
  if (facts.jemalloc) return {"libraries", Ok, "CAF and jemalloc are there"};
  return {"libraries", Warning, "jemalloc is missing, so a large cluster's controller is slower",
          "Install libjemalloc2."};
}

Check home(const Facts& facts) {
  if (facts.home_obstacle.empty()) return {"home", Ok, facts.home + " can be written"};
  return {"home", for_a_daemon(facts), facts.home_obstacle,
          "Set TROUPE_HOME to a folder that you may write."};
}

Check disk(const Facts& facts) {
  constexpr const char* elsewhere = "set TROUPE_HOME to a folder on another disk.";
  if (!facts.disk)
    return {"disk", Warning, "the home's disk does not tell its size", text("Check it, or {}", elsewhere)};
  const std::string room = text("{} of {} is free", facts.disk->free, facts.disk->size);
  const std::string fix = text("Free some space, or {}", elsewhere);
  switch (level_of(*facts.disk)) {
    case DiskLevel::Critical:
      return {"disk", for_a_daemon(facts), room + ", so a node here takes no work", fix};
    case DiskLevel::Warning: return {"disk", Warning, room + ", so unused images are not kept", fix};
    case DiskLevel::Normal: break;
  }
  if (facts.disk_runs_programs) return {"disk", Ok, room};
  return {"disk", Warning, room + ", but it is mounted noexec, so images cannot run from it",
          text("Mount it with exec, or {}", elsewhere)};
}

Check cgroups(const Facts& facts) {
  if (facts.unenforced.empty()) return {"cgroups", Ok, "replicas' limits can be enforced"};
  return {"cgroups", Warning, text("limits on {} would not be enforced", join(facts.unenforced, ", ")),
          facts.root ? "Mount /sys/fs/cgroup writable, with the cpu and memory controllers."
                     : "Start the daemon as root, or under `systemd-run --user --scope -p Delegate=yes`."};
}

Check images(const Facts& facts) {
  if (facts.missing_tools.empty()) return {"images", Ok, "runc, skopeo and umoci are on the PATH"};
  return {"images", Warning,
          text("the PATH lacks {}, so tasks with an image fail", join(facts.missing_tools, ", ")),
          text("Install them, as with `apt-get install {}`.", join(facts.missing_tools, " "))};
}

Check namespaces(const Facts& facts) {
  if (facts.namespace_obstacle.empty()) return {"namespaces", Ok, "replicas can have mounts of their own"};
  return {"namespaces", Warning, facts.namespace_obstacle + ", so tasks with an image or mounts fail",
          facts.root ? "Give the container that Troupe runs in CAP_SYS_ADMIN."
                     : "Start the daemon as root, or allow user namespaces: set the sysctls "
                       "user.max_user_namespaces above 0, kernel.unprivileged_userns_clone to 1 and "
                       "kernel.apparmor_restrict_unprivileged_userns to 0, where they exist."};
}

Check gpus(const Facts& facts) {
  if (facts.cards.empty() && facts.cards_on_bus == 0) {
    return {"gpus", Ok, "there is no NVIDIA card; `troupe up --gpus N` simulates some"};
  }
  if (facts.cards.empty()) {
    return {"gpus", Warning,
            text("the bus has {}, and no driver offers any", counted(facts.cards_on_bus, "NVIDIA card")),
            "Install NVIDIA's driver, or pass the cards into this container or job, until nvidia-smi lists "
            "them."};
  }
  for (const Card& card : facts.cards) {
    if (card.fault.empty()) continue;
    return {"gpus", Warning, text("GPU {} has failed ({}), and would be left out", card.id, card.fault),
            "Reset or replace it, and then restart the agent."};
  }
  const std::string found = text("{} × {}", facts.cards.size(), facts.cards.front().model);
  if (!facts.cards_watched) {
    return {"gpus", Warning, found + ", whose use and health are unknown without libnvidia-ml.so.1",
            "Install the driver's management library."};
  }
  if (facts.cdi_obstacle.empty()) return {"gpus", Ok, found};
  return {"gpus", Warning, text("{}, which images cannot use: {}", found, facts.cdi_obstacle),
          "As root, run `nvidia-ctk cdi generate --output /etc/cdi/nvidia.yaml`."};
}

Check port(const PortFacts& facts) {
  const std::string name = text("port {}", facts.number);
  if (facts.obstacle.empty())
    return {name, Ok, facts.for_agents ? "free for agents" : "free for the console"};
  if (facts.ours) return {name, Ok, "your cluster listens there"};
  return {name, Warning, facts.obstacle,
          facts.for_agents
              ? "Give a controller on this machine another with --listen."
              : "`troupe up` takes a free one by itself; give a controller another with --http."};
}

const char* remedy_for(const ControllerFacts& facts) {
  const Fault fault = facts.error.value_or(Error{}).fault;
  if (fault == Fault::Unauthenticated || fault == Fault::Forbidden) {
    return "Get a token from an administrator, for `troupe login` or TROUPE_TOKEN.";
  }
  switch (facts.kind) {
    case Kind::Remote:
      return "Check the address, that the controller runs with --http on it, and that no firewall is "
             "between.";
    case Kind::Service: return "See `systemctl status troupe-controller troupe-login`.";
    case Kind::OwnController:
      return "Start it with `troupe controller`; troupe.log in its home says why it ended.";
    default: return "Read troupe.log in the home; end the daemon if it hangs, and start it again.";
  }
}

Check controller(const ControllerFacts& facts) {
  if (facts.absent && facts.kind == Kind::LocalMode) {
    return {"controller", Ok, "none runs here; `troupe up` or `troupe run` starts one"};
  }
  if (facts.absent && facts.kind == Kind::OwnAgent) {
    return {"controller", Ok, "this is an agent's home; --join checks the way to its controller"};
  }
  if (facts.error) return {"controller", Problem, facts.error->message, remedy_for(facts)};
  const std::string found = text("version {} answers at {}", facts.version, facts.place);
  if (facts.version == version()) return {"controller", Ok, found};
  return {"controller", Warning, text("{}, and this is {}", found, version()),
          "Upgrade the older of the two."};
}

// A standby does not listen, so one address that answers is enough.
Check joining(const JoinFacts& facts, bool another_answers) {
  const Level level = another_answers ? Warning : Problem;
  switch (facts.answer) {
    case Answer::Controller: return {"join", Ok, "a controller answers at " + facts.address};
    case Answer::OtherCluster:
      return {"join", level,
              text("the controller at {} is of another cluster than the token or the home", facts.address),
              "Check the address, or get a token there with `troupe admin join-token`."};
    case Answer::Stranger:
      return {"join", level, text("what answers at {} is no controller's port for agents", facts.address),
              "Use the address that `troupe status` shows under Agents."};
    case Answer::None: break;
  }
  return {"join", level, text("nothing answers at {}: {}", facts.address, facts.obstacle),
          "Unless it is a standby, start the controller, and open that port in the firewall. `troupe status` "
          "there shows the address."};
}

}  // namespace

std::vector<Check> diagnose(const Facts& facts) {
  std::vector<Check> checks{libraries(facts), home(facts),       disk(facts), cgroups(facts),
                            images(facts),    namespaces(facts), gpus(facts)};
  for (const PortFacts& each : facts.ports) checks.push_back(port(each));
  checks.push_back(controller(facts.controller));
  const bool answered = std::ranges::count(facts.joins, Answer::Controller, &JoinFacts::answer) != 0;
  for (const JoinFacts& each : facts.joins) checks.push_back(joining(each, answered));
  return checks;
}

}  // namespace troupe::doctor
