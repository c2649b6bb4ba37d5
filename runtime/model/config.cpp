#include "runtime/model/config.hpp"

namespace troupe {
namespace {

template <class T>
void merge(std::vector<T>& all, const std::vector<T>& added, std::string T::* name) {
  std::erase_if(all, [](const T& each) { return each.added; });
  for (const T& each : added) {
    if (std::ranges::count(all, each.*name, name) == 0) all.emplace_back(each).added = true;
  }
}

}  // namespace

ClusterConfig with_team_rules(ClusterConfig config, const TeamRules& added) {
  merge(config.projects, added.projects, &Project::name);
  merge(config.label_rules, added.label_rules, &LabelRule::key);
  return config;
}

}  // namespace troupe
