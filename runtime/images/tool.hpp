#pragma once

#include <functional>

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// From this process's PATH. It throws Obstructed.
Path find_tool(const std::string& name);

struct ToolCall {
  Strings argv;
  Strings env;
  std::optional<Account> account;
  int passed = -1;             // It becomes descriptor 3.
  std::function<void()> tick;  // Several times a second. If it throws, the tool is killed.
};

struct ToolResult {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

// It blocks, and the tool dies with the calling thread.
ToolResult run_tool(ToolCall call);

}  // namespace troupe
