#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/scheduling/holder.hpp"
#include "runtime/scheduling/likeness.hpp"

namespace troupe {

// The nodes of a pool and who holds what on them. It is only an index of the stored attempts.
class Ledger {
 public:
  // What does not change as tasks come and go, so that copies of a ledger share it.
  struct Hardware {
    Node node;
    Room empty;                         // With no task on it.
    Room clean;                         // And with no stray.
    std::string model;                  // In lower case.
    std::vector<std::uint32_t> groups;  // Its network groups, widest first.
  };
  struct Entry {
    Room room;
    bool ready = false;
    std::shared_ptr<const Hardware> hardware;  // Null if the pool does not have the node.
    std::vector<const Holder*> holders;
    std::vector<Room> cleared;  // Without the holders of each footing and above, from Medium on.

    // With Firm, nobody is gone.
    [[nodiscard]] const Room& without(Footing footing) const {
      return footing == Footing::Firm ? room : cleared.at(static_cast<std::size_t>(footing) - 1);
    }
    void take(const Slot& slot, Footing footing);
    void give_back(const Slot& slot, Footing footing);
  };
  using Holders = SharedMap<TaskId, std::shared_ptr<const Holder>>;

  void set_node(const Node& node);
  void remove_node(const NodeName& name);
  // In place of whatever the task held before.
  void hold(Holder holder);
  std::shared_ptr<const Holder> release(TaskId task);

  // In the order of their names.
  [[nodiscard]] const std::vector<NodeNumber>& nodes() const { return by_name_; }
  [[nodiscard]] const Entry& operator[](NodeNumber node) const { return entries_[node]; }
  [[nodiscard]] const Node& node(NodeNumber node) const { return entries_[node].hardware->node; }
  [[nodiscard]] const Node* find_node(const NodeName& name) const;
  // Of a node that it has, or that a holder names.
  [[nodiscard]] NodeNumber number_of(const NodeName& name) const { return numbers_.find(name)->second; }
  // Of its free room. A node that is not ready is like no other.
  [[nodiscard]] Likeness likeness(NodeNumber node) const { return likeness_[node]; }
  [[nodiscard]] std::size_t likeness_extent() const { return likenesses_.extent(); }
  // Above every node's number.
  [[nodiscard]] std::size_t extent() const { return entries_.size(); }
  [[nodiscard]] std::size_t group_count() const { return groups_.size(); }
  [[nodiscard]] const Holders& holders() const { return holders_; }
  [[nodiscard]] const Holder* find(TaskId task) const;
  // Whether any holder has this footing or a weaker one.
  [[nodiscard]] bool any_from(Footing footing) const;

 private:
  NodeNumber enrol(const NodeName& name);
  void liken(NodeNumber node);
  void liken_nodes_of(const Holder& holder);
  std::vector<std::uint32_t> groups_of(const std::string& path);

  SharedArray<Entry> entries_;
  std::vector<Likeness> likeness_;
  Likenesses likenesses_;
  SharedMap<NodeName, NodeNumber> numbers_;
  std::vector<NodeNumber> by_name_;
  std::map<std::string, std::uint32_t> groups_;
  Holders holders_;
  std::array<std::size_t, 5> by_footing_{};
};

}  // namespace troupe
