#include "tools/cli/outcomes.hpp"

#include "runtime/base/unicode.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"

namespace troupe {

void Outcomes::attempt(const std::function<void()>& work) {
  const auto done = guarded(work);
  if (done) return;
  const Fault fault = done.error().fault;
  if (fault == Fault::Unreachable || fault == Fault::TimedOut) throw Failure(done.error());
  fail(report(done.error()));
}

void Outcomes::attempt(TaskId task, const std::function<void()>& work) {
  attempt([&] {
    auto done = guarded(work);
    if (done) return;
    std::string& message = done.error().message;
    if (lists_failures_) add(Value::map({{"id", to_value(task)}, {"error", Value::of(message)}}), "");
    if (message.find(text("task {}", task)) == std::string::npos) message.insert(0, text("task {}: ", task));
    must(done);
  });
}

void Outcomes::add(Value result, const std::string& line) {
  results_.items.push_back(std::move(result));
  if (!json_ && !line.empty()) print(printable(line) + "\n");
}

int Outcomes::finish() const {
  if (json_) print_json(results_);
  return status_;
}

int remove_each(const Arguments& arguments, const std::string& path, std::string_view noun,
                std::string_view what) {
  Client client(arguments.endpoint());
  Outcomes outcomes(arguments);
  for (const auto& name : arguments.operands) {
    outcomes.attempt(
        [&] { outcomes.add(client.remove(path + path_part(name)), text("{} {} {}.", noun, name, what)); });
  }
  return outcomes.finish();
}

void print_listing(const Arguments& arguments, const Value& reply, std::vector<TableColumn> columns,
                   std::vector<Strings> rows, std::string_view if_none) {
  if (arguments.json()) {
    print_json(reply);
  } else if (rows.empty()) {
    note(if_none);
  } else {
    print(render_table(std::move(columns), std::move(rows), Style::of_stdout()));
  }
}

}  // namespace troupe
