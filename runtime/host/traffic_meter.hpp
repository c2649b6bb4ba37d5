#pragma once

#include <map>
#include <set>

#include "runtime/model/reading.hpp"
#include "runtime/posix/tcp_table.hpp"

namespace troupe {

// Lays TCP traffic to runs that have no PacketCounter. A connection is a run's once one of its
// processes is seen with it, or if it came in on a port that the run listens on. For use on one thread.
class TrafficMeter {
 public:
  // The next reading looks at the kernel's table anew.
  void begin_round() { fresh_ = false; }
  // With no processes, only what became of its connections. Empty if that cannot be told.
  std::optional<Traffic> read(const RunKey& key, const std::vector<Pid>& processes);
  void forget(const RunKey& key);

 private:
  struct Connection {
    RunKey run;
    Traffic counted;
    unsigned absences = 0;
  };
  struct Run {
    Traffic total;
    std::set<std::uint64_t> others;  // Its sockets that were not in the table.
    unsigned readings = 0;
    bool uses_tcp = false;
  };

  void refresh();
  void count(const TcpSocket& socket, Connection& connection);
  void follow(const TcpSocket& socket);

  std::map<RunKey, Run> runs_;
  std::map<std::uint64_t, Connection> connections_;  // By cookie.
  std::map<Port, RunKey> listeners_;
  std::map<std::uint64_t, TcpSocket> open_;  // By inode.
  std::optional<ClosedTcpSockets> closed_;
  bool fresh_ = false;
  bool told_ = true;  // The kernel answered.
};

}  // namespace troupe
