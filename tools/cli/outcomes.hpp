#pragma once

#include <functional>

#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"

namespace troupe {

// For a command with several operands: one that cannot be dealt with does not keep the others from their
// turn.
class Outcomes {
 public:
  explicit Outcomes(const Arguments& arguments) : json_(arguments.json()) {}

  void attempt(const std::function<void()>& work);
  // The same, and a failure names the task.
  void attempt(TaskId task, const std::function<void()>& work);
  // From then on, those failures are among the JSON results too.
  void list_failures() { lists_failures_ = true; }
  void add(Value result, const std::string& line);
  void fail(int status) { status_ = status_ != 0 ? status_ : status; }
  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] int finish() const;

 private:
  bool json_;
  bool lists_failures_ = false;
  Value results_ = Value::list();
  int status_ = 0;
};

// Deletes each operand under `path`, and says of each: NOUN NAME WHAT.
int remove_each(const Arguments& arguments, const std::string& path, std::string_view noun,
                std::string_view what);

// The reply as JSON, or as a table, or else a note that it is empty.
void print_listing(const Arguments& arguments, const Value& reply, std::vector<TableColumn> columns,
                   std::vector<Strings> rows, std::string_view if_none);

}  // namespace troupe
