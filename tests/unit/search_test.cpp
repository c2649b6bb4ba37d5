#include "persistence/records/search.hpp"

#include "persistence/records/columns.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/lifecycle/admission.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

// The least that a store does.
class Shelf final : public Snapshot {
 public:
  void apply(const Batch& batch) {
    for (const auto& [key, value, sweeping] : batch)
      value ? void(data_[key] = *value) : void(data_.erase(key));
  }
  [[nodiscard]] std::optional<std::string> get(const std::string& key) const override {
    return data_.contains(key) ? std::optional(data_.at(key)) : std::nullopt;
  }
  void scan(const Range& range, const Visit& visit) const override {
    std::vector<std::pair<std::string, std::string>> found;
    for (auto entry = data_.lower_bound(range.prefix);
         entry != data_.end() && entry->first.starts_with(range.prefix); ++entry)
      found.emplace_back(*entry);
    if (range.backwards) std::ranges::reverse(found);
    std::ignore =
        std::ranges::all_of(found, [&](const auto& entry) { return visit(entry.first, entry.second); });
  }

 private:
  std::map<std::string, std::string> data_;
};

std::string any_of(const Strings& words) {
  return words.at(static_cast<std::size_t>(pick(0, static_cast<int>(words.size()) - 1)));
}

Task add_task(Shelf& store, TaskId id) {
  const TaskPlan plan{
      .roles = {{.name = "worker"}}, .pool = {any_of({"a", "b"})}, .project = any_of({"", "nlp"})};
  Batch batch;
  Changes changes;
  Task task = admit({.owner = {any_of({"ana", "bo"})},
                     .settings = {.name = any_of({"Sft", "sft-2", "base", "é"}),
                                  .priority = static_cast<Priority>(pick(0, 2)),
                                  .labels = {{any_of({"k", "kk"}), any_of({"1", "11", ""})}}},
                     .plan = std::make_shared<const TaskPlan>(plan),
                     .digest = write_plan(batch, plan)},
                    id, Time{1s * id.value}, changes);
  task.state.status = static_cast<Status>(pick(0, 8));
  IndexKeys indexed;
  write_changes(batch, task, changes, indexed);
  store.apply(batch);
  return task;
}

// Tasks over several blocks, of which some are filed, and some changed or deleted since.
std::vector<Task> draw_history(Shelf& store) {
  std::vector<TaskId> ids;
  // Wide gaps make enough blocks for two threads.
  const int widest_gap = pick(0, 1) == 0 ? 900 : 9000;
  for (TaskId id; ids.size() < 30;) {
    id.value += static_cast<std::uint64_t>(pick(1, widest_gap));
    ids.push_back(add_task(store, id).state.id);
    const TaskId earlier = ids.at(static_cast<std::size_t>(pick(0, static_cast<int>(ids.size()) - 1)));
    Batch batch;
    const int deed = pick(0, 5);
    if (deed == 0) batch = file_tasks(store, unfiled_tasks(store, 5));
    if (deed == 1)
      write_revisions(batch, store, {{earlier, {.labels = {{"k", "1"}}, .share = {{"cy"}}}}}, {});
    if (deed == 2 && is_final(TaskReader(store).state(earlier).value_or(TaskState{}).status))
      write_removals(batch, store, {earlier});
    store.apply(batch);
  }
  std::vector<Task> tasks;
  for (const TaskId id : ids) {
    if (auto task = TaskReader(store).task(id)) tasks.push_back(std::move(*task));
  }
  return tasks;
}

Search draw_search() {
  Search search{
      .filter = {.sort = from_name<SortKey>(any_of({"created", "priority", "name"})).value_or(SortKey{}),
                 .reverse = pick(0, 1) == 1},
      .most = static_cast<std::size_t>(pick(1, 7))};
  // The indexes alone answer these.
  if (pick(0, 3) == 0) {
    search.filter.sort = SortKey::Created;
    search.filter.status = {Status::Queued, Status::Running, Status::Pending, Status::Queued};
    if (pick(0, 1) == 0) search.filter.user = {"ana"};
    return search;
  }
  if (pick(0, 2) == 0) search.filter.name = any_of({"SF", "é", "-"});
  if (pick(0, 2) == 0) search.filter.label = {any_of({"k", "k=1", "kk="})};
  if (pick(0, 2) == 0) search.filter.user = {"ana"};
  if (pick(0, 2) == 0)
    search.filter.status = {static_cast<Status>(pick(0, 8)), static_cast<Status>(pick(0, 8))};
  if (pick(0, 3) == 0) search.filter.since = Time{1s * pick(0, 9000)};
  if (pick(0, 3) == 0)
    search.visible = [](const Audience& task) { return !task.shared.empty() || task.project == "nlp"; };
  return search;
}

bool matches(const Task& task, const Search& search) {
  const TaskState& state = task.state;
  const TaskFilter& filter = search.filter;
  const auto has = [&](const std::string& label) {
    return std::ranges::any_of(state.settings.labels, [&](const auto& own) {
      return own.first == label || own.first + "=" + own.second == label;
    });
  };
  return lower(state.settings.name).find(lower(filter.name.value_or(""))) != std::string::npos &&
         std::ranges::all_of(filter.label, has) && filter.user.value_or(state.owner) == state.owner &&
         (filter.status.empty() || std::ranges::count(filter.status, state.status) != 0) &&
         state.created_at >= filter.since.value_or(Time{}) &&
         (!search.visible || search.visible(audience_of(state, *task.plan)));
}

}  // namespace

TEST_CASE("the pages of a search hold what a walk over all tasks finds, in its order") {
  check_property(
      [] {
        Shelf store;
        std::vector<Task> tasks = draw_history(store);
        Search search = draw_search();
        const SortKey sort = search.filter.sort;
        std::erase_if(tasks, [&](const Task& task) { return !matches(task, search); });
        std::ranges::stable_sort(tasks, {}, [&](const Task& task) {
          return std::pair(sort == SortKey::Priority ? task.state.settings.priority : Priority{},
                           sort == SortKey::Name ? lower(task.state.settings.name) : "");
        });
        if (search.filter.descending()) std::ranges::reverse(tasks);
        std::vector<std::uint64_t> expected;
        expected.reserve(tasks.size());
        for (const Task& task : tasks) expected.push_back(task.state.id.value);
        std::vector<std::uint64_t> found;
        for (std::vector<Hit> page; !(page = find_tasks(store, search).hits).empty();
             search.after = page.back()) {
          for (const Hit& hit : page) found.push_back(hit.task.value);
        }
        RC_ASSERT(found == expected);
      },
      130);
}

}  // namespace troupe
