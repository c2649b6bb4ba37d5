#include <algorithm>

#include "runtime/views/cluster_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

std::string render(const StatusView& status) {
  Strings tasks;
  for (const auto& [name, count] : status.tasks) {
    if (count != 0) tasks.push_back(text("{} {}", count, name));
  }
  return render_fields(
      {{"Cluster", text("{} ({} mode)", status.cluster, status.mode)},
       {"Region", status.region.value_or("")},
       {"Controller", text("process {}, version {}, up since {}", status.pid, status.version,
                           local_time(status.started_at))},
       {"Home", status.home},
       {"API", text("{} and {}", status.http, status.socket)},
       {"Console", status.http + "/; `troupe console` signs you in"},
       {"Agents", status.listen ? "join at " + *status.listen : ""},
       {"Login machines", abridged(status.login_machines, 20)},
       {"You", status.mode == "cluster" ? status.user.value : ""},
       {"Nodes", text("{}{}, with {}", status.nodes,
                      status.ready_nodes == status.nodes ? "" : text(" ({} ready)", status.ready_nodes),
                      counted(status.gpus, "GPU"))},
       {"Tasks", tasks.empty() ? "none live" : join(tasks, ", ")}},
      Style::of_stdout());
}

Strings troubles_of(const NodeListing& node) {
  Strings troubles;
  if (node.leaves_at && node.status != NodeStatus::Draining) {
    troubles.push_back(text("it leaves at {}, before its allocation ends", local_time(*node.leaves_at)));
  }
  if (node.disk_level == DiskLevel::Warning)
    troubles.emplace_back("its disk is getting full, so unused images are deleted");
  for (const CardView& card : node.cards) {
    if (card.state == CardState::Foreign)
      troubles.push_back(text("GPU {} is skipped while a foreign process uses it", card.id));
    if (card.fault) {
      troubles.push_back(
          text("GPU {} has failed ({}), and is out of the pool until it is repaired and its agent restarted",
               card.id, *card.fault));
    }
  }
  if (!node.unenforced_limits.empty()) {
    troubles.push_back(text("limits on {} are not enforced: {}", join(node.unenforced_limits, ", "),
                            or_unknown(node.unenforced_because)));
  }
  return troubles;
}

std::string render_cards(const std::vector<NodeListing>& nodes) {
  std::vector<Strings> rows;
  for (const NodeListing& node : nodes) {
    for (const CardView& card : node.cards) {
      rows.push_back({node.name.value, text("{}", card.id), or_unknown(card.model), text("{}", card.state),
                      card.utilisation ? text("{}%", *card.utilisation) : unknown,
                      text("{}/{}", or_unknown(card.memory_used), or_unknown(card.memory)),
                      or_unknown(card.ecc_errors), or_unknown(card.last_xid)});
    }
  }
  if (rows.empty()) note("No node has a real GPU.");
  return render_table({{.title = "NODE"},
                       {.title = "GPU"},
                       {.title = "MODEL", .dispensable = 1, .elastic = true},
                       {.title = "STATE"},
                       {.title = "BUSY"},
                       {.title = "MEMORY"},
                       {.title = "ECC ERRORS", .dispensable = 2},
                       {.title = "LAST XID", .dispensable = 3}},
                      std::move(rows), Style::of_stdout());
}

// Why nodes are not ready, and what runs on them that no task has.
std::string remarks_on(const std::vector<NodeListing>& nodes) {
  std::map<std::string, Strings> remarks;
  for (const NodeListing& node : nodes) {
    if (!node.message.empty()) remarks[node.message].push_back(node.name.value);
    for (const std::string& remark : troubles_of(node)) remarks[remark].push_back(node.name.value);
    for (const StrayView& stray : node.strays) {
      const std::string holding = stray.gpus.empty() ? "" : ", with GPUs " + comma_separated(stray.gpus);
      remarks[text("replica {} of task {} is a stray{}; {}", stray.replica, stray.task, holding,
                   stray.spared ? "the store never knew it, so it is left alone, and frozen if it needs a "
                                  "lease, until `troupe admin drain --deadline` ends it"
                                : "it is killed as soon as its agent hears")]
          .push_back(node.name.value);
    }
  }
  std::string out = remarks.empty() ? "" : "\n";
  for (const auto& [remark, names] : remarks) {
    out += wrap(abridged(names, 3) + ": ", remark, Style::of_stdout());
  }
  return out;
}

std::string render(const std::vector<NodeListing>& nodes) {
  if (nodes.empty()) note("No node has joined yet; `troupe agent --help` shows how one does.");
  std::vector<Strings> rows;
  for (const NodeListing& node : nodes) {
    Strings tasks;
    for (const TaskId task : node.tasks) tasks.push_back(text("{}", task));
    Strings kind;
    if (node.gpu_model) kind.push_back(or_unknown(node.gpu_model));
    if (node.simulated) {
      kind.push_back(node.simulated_gpus == node.gpus ? "simulated"
                                                      : text("{} simulated", node.simulated_gpus));
    }
    rows.push_back({node.name.value, node.pool.value, text("{}", node.status),
                    text("{}/{}", node.free_gpus, node.gpus), kind.empty() ? unknown : join(kind, ", "),
                    text("{}/{}", node.free_cpus, node.cpus), text("{}/{}", node.free_memory, node.memory),
                    join(tasks, ",")});
  }
  return render_table({{.title = "NAME", .elastic = true},
                       {.title = "POOL", .dispensable = 2},
                       {.title = "STATUS", .status = true},
                       {.title = "FREE GPUS"},
                       {.title = "GPU MODEL", .dispensable = 1, .elastic = true},
                       {.title = "FREE CPUS", .dispensable = 3},
                       {.title = "FREE MEMORY", .dispensable = 4},
                       {.title = "TASKS", .dispensable = 5, .elastic = true}},
                      std::move(rows), Style::of_stdout()) +
         remarks_on(nodes);
}

template <class View>
int show_resource(const Arguments& arguments, const std::string& path) {
  const Value reply = Client(arguments.endpoint()).get(path);
  arguments.json() ? print_json(reply) : print(render(from_value<View>(reply)));
  return 0;
}

}  // namespace

CliCommand status_command() {
  return {.name = "status",
          .summary = "Show the controller, its addresses and its counts",
          .example = "troupe status --json",
          .run = [](const Arguments& arguments) { return show_resource<StatusView>(arguments, "/status"); }};
}

CliCommand nodes_command() {
  return {.name = "nodes",
          .summary = "List the nodes and what is free on them",
          .options = {{"--gpus", nullptr, "List each real GPU, with its use and its errors"}},
          .example = "troupe nodes",
          .run = [](const Arguments& arguments) {
            if (arguments.has("--gpus") && !arguments.json()) {
              print(render_cards(
                  from_value<std::vector<NodeListing>>(Client(arguments.endpoint()).get("/nodes"))));
              return 0;
            }
            return show_resource<std::vector<NodeListing>>(arguments, "/nodes");
          }};
}

}  // namespace troupe
