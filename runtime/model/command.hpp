#pragma once

#include <string>

#include "runtime/base/text.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// A script for the shell, or else the words of a program.
struct Command {
  std::string script;
  Strings argv;

  friend bool operator==(const Command&, const Command&) = default;

  [[nodiscard]] bool empty() const { return script.empty() && argv.empty(); }
};

// A command if it has one; else a connection to a port, and an HTTP request if it has a path.
struct HealthCheck {
  std::string port;  // Its name.
  std::string path;
  Command command;
  Duration timeout = 10min;

  friend bool operator==(const HealthCheck&, const HealthCheck&) = default;
};

}  // namespace troupe
