#pragma once

#include "tools/chaos/api.hpp"
#include "tools/chaos/auditor.hpp"
#include "tools/chaos/setting.hpp"

namespace troupe::chaos {

// The users and the administrator of a virtual cluster.
class People {
 public:
  People(VirtualCluster& cluster, Chronicle& chronicle, Auditor& auditor, Setting setting);

  // They submit, stop, change and drain at random, for this long.
  void work_for(Duration time);
  // Something has happened to this task, which its owner may have been waiting for.
  void notice(TaskId task, const std::string& what);
  // Reopens the nodes and the pools.
  void open_up();
  // Asks for every GPU of each pool.
  void fill_cluster();

  [[nodiscard]] bool busy() const { return errands_ > 0 || api_.calls_open() > 0; }
  // Tasks with a sound program and a budget that no run can spend, which nobody stopped.
  [[nodiscard]] const std::set<TaskId>& must_succeed() const { return must_succeed_; }
  // Tasks that no pool could hold, which wait until `give_up`.
  [[nodiscard]] const std::set<TaskId>& too_large() const { return too_large_; }
  void give_up();

 private:
  void later(Duration delay, std::function<void()> errand);
  void submit(const UserName& user, std::string keys, std::function<void(TaskId)> then,
              const std::vector<Dependency>& after = {});
  void submit_any();
  // Among the user's latest tasks, for one with so many members.
  std::vector<Dependency> draw_dependencies(const UserName& user, std::size_t members);
  void keep_an_eye_on(TaskId task, const UserName& user);
  void meddle_with(TaskId task, const UserName& user);
  void ask(const UserName& user, TaskId task, const std::string& action, const std::string& body = "");
  void stop(const UserName& user, TaskId task, bool force);
  // Asks until it is no longer refused for the state of the task.
  void persist(const ApiRequest& request, int tries, const std::function<void(const Value&)>& then);
  void share_folder();
  void drain();
  void change_something();
  void cordon(const NodeName& node, const Cordon& cordon);
  void reconfigure(const Setting& setting);
  [[nodiscard]] std::size_t nodes_in(const std::string& pool) const;

  VirtualCluster& cluster_;
  World& world_;
  Chronicle& chronicle_;
  Auditor& auditor_;
  Api api_;
  Setting setting_;
  bool fickle_ = false;  // The administrator keeps changing the configuration.
  bool configuring_ = false;
  std::size_t errands_ = 0;
  std::uint32_t submitted_ = 0;
  std::set<TaskId> must_succeed_;
  std::set<TaskId> too_large_;
  std::map<UserName, std::vector<std::pair<TaskId, std::size_t>>>
      earlier_;                                                 // With the number of their members.
  std::map<TaskId, std::pair<UserName, std::string>> watched_;  // Its owner acts upon this event.
};

ClusterConfig config_from(const Setting& setting);

}  // namespace troupe::chaos
