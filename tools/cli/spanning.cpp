#include "tools/cli/spanning.hpp"

#include <algorithm>
#include <future>

#include "runtime/base/format.hpp"
#include "runtime/formats/csv.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"
#include "tools/client/contexts.hpp"

namespace troupe {
namespace {

std::vector<Context> contexts_to_ask() {
  const Home home = Home::locate();
  std::vector<Context> all = saved_contexts(home);
  Context local = find_context(home, local_context);
  std::error_code absent;
  if (all.empty() || std::filesystem::exists(local.endpoint.home.socket(), absent))
    all.insert(all.begin(), std::move(local));
  return all;
}

Result<Value> ask(const Endpoint& endpoint, const std::string& path) {
  auto reply = guarded([&] {
    Client client(endpoint);
    client.set_deadline(std::chrono::steady_clock::now() + 5s);
    return client.get(path);
  });
  if (!reply && reply.error().fault == Fault::TimedOut) reply.error().message = "it took over 5s";
  return reply;
}

}  // namespace

Page fetch_page(const Arguments& arguments, const std::string& path) {
  if (arguments.json() && arguments.has("--csv"))
    throw Failure(Fault::Invalid, "--json and --csv are two formats; give one");
  if (!arguments.has("--all-contexts")) {
    Client client(arguments.endpoint());
    return {.items = client.get(path), .next_cursor = client.next_cursor()};
  }
  if (arguments.has("--context") || arguments.has("--server") || arguments.has("--cursor")) {
    throw Failure(
        Fault::Invalid,
        "--context, --server and --cursor are each for one cluster; leave them out, or --all-contexts");
  }
  std::vector<std::pair<std::string, std::future<Result<Value>>>> asked;
  for (const Context& context : contexts_to_ask())
    asked.emplace_back(context.name, std::async(std::launch::async, ask, context.endpoint, path));
  Page page;
  for (auto& [name, answer] : asked) {
    Result<Value> reply = answer.get();
    if (!reply) {
      page.silent[name] = reply.error().message;
      note(text("troupe: warning: context {} did not answer: {}", name, reply.error().message));
      continue;
    }
    for (Value& item : reply->items)
      page.items.items.emplace_back(std::move(item)).set("context", Value::of(name));
  }
  if (page.silent.size() == asked.size()) throw Failure(Fault::Unreachable, "no context answered");
  return page;
}

void print_page(const Arguments& arguments, Page page, std::vector<TableColumn> columns,
                std::vector<Strings> rows, std::string_view if_none) {
  if (arguments.json()) {
    for (const auto& [name, why] : page.silent)
      page.items.items.push_back(Value::map({{"context", Value::of(name)}, {"error", Value::of(why)}}));
    print_json(page.items);
    return;
  }
  if (arguments.has("--all-contexts")) {
    columns.insert(columns.begin(), {.title = "CONTEXT"});
    for (std::size_t index = 0; index < rows.size(); ++index)
      rows[index].insert(rows[index].begin(), page.items.items.at(index).at("context").text);
  }
  if (arguments.has("--csv")) {
    Strings titles;
    for (const TableColumn& column : columns) titles.push_back(join(split(lower(column.title), ' '), "_"));
    std::string out = csv_row(titles);
    for (Strings& row : rows) {
      std::ranges::replace(row, std::string(unknown), std::string());
      out += csv_row(row);
    }
    print(out);
    return;
  }
  for (const auto& [name, why] : page.silent)
    rows.emplace_back(columns.size(), unknown).front() = name + " (no answer)";
  rows.empty() ? note(if_none) : print(render_table(std::move(columns), std::move(rows), Style::of_stdout()));
}

}  // namespace troupe
