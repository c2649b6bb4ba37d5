#include "persistence/records/indexes.hpp"

#include <algorithm>
#include <array>

#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"

namespace troupe {
namespace {

using Entries = std::vector<Strings>;

struct Definition {
  const char* name;
  Entries (*entries)(const Task&);
};

Entries if_live(const Task& task, const std::string& term) {
  return is_final(task.state.status) ? Entries{} : Entries{{term}};
}

Entries pools_claimed(const Task& task) {
  Entries entries;
  for (const PoolName& pool : is_final(task.state.status) ? std::vector<PoolName>{} : task.plan->pools()) {
    entries.push_back({pool.value});
  }
  return entries;
}

Entries nodes_held(const Task& task) {
  Entries entries;
  if (const Attempt* attempt = task.live_attempt()) {
    for (const NodeName& node : attempt->nodes) entries.push_back({node.value});
  }
  return entries;
}

Entries by_owner(const Task& task, const std::string& term) {
  return term.empty() ? Entries{} : Entries{Strings{task.state.owner.value, term}};
}

bool is_probe(const Task& task) { return task.state.origin == Origin::Probe; }

// Its name stands for its array.
bool is_member(const Task& task) { return task.state.member && !task.state.parent; }

// In the order of Index.
constexpr std::array<Definition, 11> definitions{{
    {"live", [](const Task& task) { return if_live(task, std::string(name_of(task.state.status))); }},
    {"pool", pools_claimed},
    {"node", nodes_held},
    {"owner", [](const Task& task) { return Entries{{task.state.owner.value}}; }},
    {"name",
     [](const Task& task) {
       return by_owner(task, is_probe(task) || is_member(task) ? "" : task.state.settings.name);
     }},
    {"key", [](const Task& task) { return by_owner(task, task.state.key); }},
    {"plan", [](const Task& task) { return Entries{{task.state.plan.value}}; }},
    {"parent",
     [](const Task& task) {
       return task.state.parent ? Entries{{std::to_string(task.state.parent->value)}} : Entries{};
     }},
    {"probe", [](const Task& task) { return Entries(is_probe(task) ? 1 : 0); }},
    {"upload",
     [](const Task& task) {
       return Entries(task.plan->surroundings.upload.empty() ? 0 : 1,
                      Strings{task.plan->surroundings.upload});
     }},
    {"live-owner", [](const Task& task) { return if_live(task, task.state.owner.value); }},
}};

std::string prefix(const Definition& index, const Strings& terms) {
  std::string key = std::string(keys::indexes) + index.name + '/';
  for (const auto& term : terms) key += term + '\0';
  return key;
}

}  // namespace

IndexKeys index_keys(const Task& task) {
  IndexKeys all;
  for (const Definition& index : definitions) {
    for (const Strings& terms : index.entries(task)) {
      all.insert(prefix(index, terms) + keys::number(task.state.id.value));
    }
  }
  return all;
}

void scan_index(const Snapshot& snapshot, Index index, const Strings& terms, bool backwards,
                const std::function<bool(TaskId)>& visit) {
  snapshot.scan(
      {.prefix = prefix(definitions.at(static_cast<std::size_t>(index)), terms), .backwards = backwards},
      [&](std::string_view key, std::string_view /*value*/) { return visit({keys::last_number(key)}); });
}

std::vector<TaskId> tasks_in(const Snapshot& snapshot, Index index, const Strings& terms) {
  std::vector<TaskId> tasks;
  scan_index(snapshot, index, terms, false, [&](TaskId task) {
    tasks.push_back(task);
    return true;
  });
  std::ranges::sort(tasks);
  return tasks;
}

Batch rebuild_indexes(const Snapshot& snapshot) {
  IndexKeys wanted;
  TaskReader reader(snapshot);
  reader.each_state([&](const TaskState& state) {
    wanted.merge(index_keys(reader.whole(state)));
    return true;
  });
  Batch batch;
  snapshot.scan({.prefix = keys::indexes}, [&](std::string_view key, std::string_view /*value*/) {
    if (wanted.erase(std::string(key)) == 0) batch.push_back({.key = std::string(key)});
    return true;
  });
  for (const auto& key : wanted) batch.push_back({.key = key, .value = ""});
  return batch;
}

}  // namespace troupe
