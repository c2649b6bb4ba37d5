#pragma once

#include <functional>

#include "tools/daemon/local_config.hpp"
#include "tools/home/home.hpp"

namespace troupe {

struct LocalOptions {
  Home home;
  LocalShape shape;                 // If none is given, that of the last start.
  std::optional<std::string> http;  // ADDRESS:PORT
  bool on_demand = false;           // It ends when it is idle, and grows to fit its tasks.
  bool foreground = false;
};

// Runs the controller and its nodes in this process, until `down` or a signal. `ready` gets a line about
// the cluster once it takes requests. Returns how many tasks it left running or queued.
Result<std::size_t> run_local_mode(const LocalOptions& options,
                                   const std::function<void(const std::string&)>& ready);

// Stops the tasks of a home whose daemon is gone, and returns how many there were.
Result<std::size_t> stop_orphans(const Home& home);

}  // namespace troupe
