#include "tools/cli/command.hpp"

#include <unistd.h>

#include "runtime/base/unicode.hpp"
#include "tools/cli/output.hpp"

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
    if (const std::string option = "--" + std::string(key); has(option)) result.set(key, value(option));
  }
  return result;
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

std::string read_input(const std::string& name) {
  const std::size_t most = DocumentLimits{}.bytes + 1;
  auto content = name == "-" ? read_all(STDIN_FILENO, "stdin", most) : read_file(name, most);
  if (!content) throw Failure(Fault::Invalid, content.error().message);
  return std::move(*content);
}

}  // namespace troupe
