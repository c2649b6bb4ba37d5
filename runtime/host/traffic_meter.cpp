#include "runtime/host/traffic_meter.hpp"

#include <algorithm>
#include <utility>

namespace troupe {

void TrafficMeter::count(const TcpSocket& socket, Connection& connection) {
  const Traffic now{.sent = std::max(socket.sent, connection.counted.sent),
                    .received = std::max(socket.received, connection.counted.received)};
  Traffic& total = runs_[connection.run].total;
  total.sent += now.sent - connection.counted.sent;
  total.received += now.received - connection.counted.received;
  connection.counted = now;
  connection.absences = 0;
}

void TrafficMeter::follow(const TcpSocket& socket) {
  auto known = connections_.find(socket.cookie);
  if (const auto listener = listeners_.find(socket.port);
      known == connections_.end() && listener != listeners_.end()) {
    known = connections_.emplace(socket.cookie, Connection{.run = listener->second}).first;
  }
  if (known != connections_.end()) count(socket, known->second);
}

void TrafficMeter::refresh() {
  if (std::exchange(fresh_, true)) return;
  if (!closed_) closed_.emplace();
  const auto sockets = open_tcp_sockets();
  told_ = sockets.has_value();
  for (auto& [cookie, connection] : connections_) ++connection.absences;
  for (const TcpSocket& socket : closed_->take()) follow(socket);
  open_.clear();
  std::set<Port> listening;
  for (const TcpSocket& socket : sockets.value_or(std::vector<TcpSocket>{})) {
    open_[socket.inode] = socket;
    if (socket.listens) listening.insert(socket.port);
    follow(socket);
  }
  // The kernel tells of a closed one a little later.
  std::erase_if(connections_, [](const auto& entry) { return entry.second.absences > 2; });
  std::erase_if(listeners_, [&](const auto& entry) { return !listening.contains(entry.first); });
}

std::optional<Traffic> TrafficMeter::read(const RunKey& key, const std::vector<Pid>& processes) {
  std::set<std::uint64_t> inodes;
  bool seen = processes.empty() && runs_.contains(key);
  for (const Pid pid : processes) {
    const auto own = sockets_of(pid);
    seen = seen || own;
    if (own) inodes.insert(own->begin(), own->end());
  }
  if (!seen) return std::nullopt;

  // The table is costly. A socket that was not in it is looked for again only now and then, in case it has
  // connected since.
  Run& run = runs_[key];
  const bool all_known =
      inodes.empty() || (std::ranges::includes(run.others, inodes) && ++run.readings % 5 != 0);
  if (!run.uses_tcp && all_known) return told_ ? std::optional(run.total) : std::nullopt;
  refresh();
  run.others.clear();
  for (const std::uint64_t inode : inodes) {
    const auto found = open_.find(inode);
    if (found == open_.end()) {
      run.others.insert(inode);
      continue;
    }
    const TcpSocket& socket = found->second;
    run.uses_tcp = true;
    if (socket.listens) listeners_[socket.port] = key;
    count(socket, connections_.try_emplace(socket.cookie, Connection{.run = key}).first->second);
  }
  return told_ ? std::optional(run.total) : std::nullopt;
}

void TrafficMeter::forget(const RunKey& key) {
  runs_.erase(key);
  std::erase_if(connections_, [&](const auto& entry) { return entry.second.run == key; });
  std::erase_if(listeners_, [&](const auto& entry) { return entry.second == key; });
  if (!runs_.empty()) return;
  closed_.reset();
  open_.clear();
}

}  // namespace troupe
