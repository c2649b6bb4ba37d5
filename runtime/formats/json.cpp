#include "runtime/formats/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

// The library tells its handler no positions, so the input counts the lines that it hands over.
class CountingInput {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  CountingInput(std::string_view::iterator at, std::uint32_t* line) : at_(at), line_(line) {}

  reference operator*() const { return *at_; }
  bool operator==(const CountingInput& other) const { return at_ == other.at_; }
  CountingInput& operator++() {
    // A line break counts once something follows it: the end of a number is found by reading past it.
    if (*at_ == '\n') ++breaks_;
    if (*at_ > ' ') *line_ += std::exchange(breaks_, 0);
    ++at_;
    return *this;
  }

 private:
  std::string_view::iterator at_;
  std::uint32_t* line_;
  std::uint32_t breaks_ = 0;
};

struct Handler {
  ValueBuilder builder;
  Position position;

  bool add(Value value) {
    value.position = position;
    builder.add(std::move(value));
    return true;
  }
  bool open(Value::Kind kind) {
    builder.open(kind, position);
    return true;
  }
  bool close() {
    builder.close();
    return true;
  }

  bool null() { return add({}); }
  bool boolean(bool truth) { return add(Value::boolean(truth)); }
  bool number_integer(std::int64_t number) { return add(Value::number(number)); }
  bool number_unsigned(std::uint64_t number) { return add(Value::literal(std::to_string(number))); }
  bool number_float(double /*number*/, const std::string& written) { return add(Value::literal(written)); }
  bool string(std::string& content) { return add({.kind = Value::Kind::Text, .text = std::move(content)}); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Value::Kind::Map); }
  bool start_array(std::size_t /*size*/) { return open(Value::Kind::List); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    builder.key(std::move(name), position);
    return true;
  }
  [[nodiscard]] bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                                 const std::exception& error) const {
    std::string_view problem = error.what();
    if (const auto cut = problem.find(" - "); cut != std::string_view::npos) problem.remove_prefix(cut + 3);
    // What it last read could be a secret.
    position.refuse("not valid JSON: " +
                    printable(problem.substr(0, std::min<std::size_t>(problem.find("; last read"), 200))));
  }
};

void write_string(std::string& out, std::string_view content) {
  out += '"';
  const auto plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  while (!content.empty()) {
    const auto run = static_cast<std::size_t>(std::ranges::find_if_not(content, plain) - content.begin());
    out += content.substr(0, run);
    content.remove_prefix(run);
    if (content.empty()) break;
    const char first = content.front();
    const Character character = first > 0 ? Character{first, 1} : first_character(content);
    if (first == '"' || first == '\\' || first == '\n') {
      out += '\\';
      out += first == '\n' ? 'n' : first;
    } else if (!character.code || is_control(*character.code)) {
      out += text("\\u{:04x}", static_cast<std::uint32_t>(character.code.value_or(0xFFFD)));
    } else {
      out += content.substr(0, character.length);
    }
    content.remove_prefix(character.length);
  }
  out += '"';
}

// `indent` is empty for the compact style.
void write_value(std::string& out, const Value& value, const std::string& indent) {
  if (value.kind == Value::Kind::Text) {
    write_string(out, value.text);
    return;
  }
  if (value.is_scalar()) {
    out += value.is_null() ? "null" : value.text;
    return;
  }
  const bool map = value.kind == Value::Kind::Map;
  const std::string deeper = indent.empty() ? "" : indent + "  ";
  out += map ? '{' : '[';
  for (const Value& item : value.items) {
    if (&item != value.items.data()) out += ',';
    out += deeper;
    if (map) {
      write_string(out, item.key);
      out += indent.empty() ? ":" : ": ";
    }
    write_value(out, item, deeper);
  }
  if (!value.items.empty()) out += indent;
  out += map ? '}' : ']';
}

}  // namespace

Result<Value> parse_json(std::string_view content, const std::string& source, const DocumentLimits& limits) {
  return guarded([&] {
    Handler handler{.builder = ValueBuilder(limits),
                    .position = {.source = std::make_shared<const std::string>(source), .line = 1}};
    std::uint32_t* line = &handler.position.line;
    nlohmann::json::sax_parse(CountingInput(content.begin(), line), CountingInput(content.end(), line),
                              &handler);
    return std::move(handler.builder.take_documents().at(0));
  });
}

std::string to_json(const Value& value, JsonStyle style) {
  std::string out;
  write_value(out, value, style == JsonStyle::Indented ? "\n" : "");
  return out;
}

}  // namespace troupe
