#include "tools/cli/command.hpp"

#include <unistd.h>

#include "runtime/base/unicode.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/contexts.hpp"

namespace troupe {

Value option_value(const std::string& option, const std::string& content) {
  return {.kind = Value::Kind::Text,
          .text = content,
          .position = {.source = std::make_shared<const std::string>(option)}};
}

Value Arguments::value(const std::string& option) const {
  return option_value(option, options.at(option).back());
}

Value Arguments::document(std::initializer_list<std::string_view> keys) const {
  Value result = Value::map();
  for (const std::string_view key : keys) {
    const std::string option = "--" + std::string(key);
    if (has(option)) result.set(join(split(key, '-'), "_"), value(option));
  }
  return result;
}

Time Arguments::moment(const std::string& option) const {
  const Value given = value(option);
  if (const auto ahead = parse_duration(given.text)) return wall_time() + *ahead;
  const auto time = parse_time(given.text);
  if (!time) given.position.refuse(time.error().message + ", or as a duration from now, such as 2h");
  return *time;
}

std::optional<Time> Arguments::past_moment(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  const Value given = value(option);
  if (const auto ago = parse_duration(given.text)) return wall_time() - *ago;
  const auto time = parse_time(given.text);
  const auto day = time ? time : parse_time(given.text + "T00:00:00Z");
  if (!day) given.position.refuse(time.error().message + ", or as a duration before now, such as 2d");
  return *day;
}

Strings Arguments::listed(const std::string& option) const {
  Strings each;
  for (const std::string& part : split(join(all(option), ","), ',')) {
    if (!trim(part).empty()) each.emplace_back(trim(part));
  }
  return each;
}

Endpoint Arguments::endpoint() const {
  if (!has("--context")) return Endpoint::choose(get<std::string>("--server"));
  if (has("--server")) throw Failure(Fault::Invalid, "--context and --server each name a cluster; give one");
  return find_context(Home::locate(), value("--context").text).endpoint;
}

std::string ask_user(const std::string& question) {
  write_bytes(STDERR_FILENO, printable(question));
  std::string answer(4096, '\0');
  answer.resize(std::max<ssize_t>(read(STDIN_FILENO, answer.data(), answer.size()), 0));
  return std::string(trim(answer));
}

int report(const Error& error) {
  note("troupe: " + error.message);
  switch (error.fault) {
    case Fault::Invalid:
    case Fault::TooLarge: return 2;
    case Fault::Unreachable: return 3;
    case Fault::TimedOut: return 124;
    default: return 1;
  }
}

std::string read_input(const std::string& name, std::size_t limit) {
  const std::size_t most = limit + 1;
  auto content = name == "-" ? read_all(STDIN_FILENO, "stdin", most) : read_file(name, most);
  if (!content) throw Failure(Fault::Invalid, content.error().message);
  return std::move(*content);
}

}  // namespace troupe
