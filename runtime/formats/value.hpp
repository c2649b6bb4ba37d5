#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/result.hpp"

namespace troupe {

struct Position {
  std::shared_ptr<const std::string> source;  // A file's name, or an option's.
  std::uint32_t line = 0;                     // From 1; 0 for an option.

  // "task.yaml:3"
  [[nodiscard]] std::string describe() const;
  [[noreturn]] void refuse(std::string_view problem) const;
};

// A document, whether it came from YAML, JSON or options, or is on its way out. A scalar keeps its text
// as it was written: the field that reads it decides what it means, so `1.10` and `no` lose nothing.
struct Value {
  enum class Kind : std::uint8_t {
    Null,
    Literal,
    Text,
    List,
    Map
  };  // A Literal is a JSON number or boolean.

  Kind kind = Kind::Null;
  std::string text;
  std::vector<Value> items;
  std::string key;  // Within a map.
  Position position;

  static Value of(std::string_view text) { return {.kind = Kind::Text, .text = std::string(text)}; }
  static Value literal(std::string text) { return {.kind = Kind::Literal, .text = std::move(text)}; }
  static Value number(std::int64_t number) { return literal(std::to_string(number)); }
  static Value boolean(bool truth) { return literal(truth ? "true" : "false"); }
  static Value list(std::vector<Value> items = {}) { return {.kind = Kind::List, .items = std::move(items)}; }
  static Value map(std::vector<std::pair<std::string_view, Value>> entries = {});

  [[nodiscard]] bool is_null() const { return kind == Kind::Null; }
  [[nodiscard]] bool is_scalar() const { return kind != Kind::List && kind != Kind::Map; }

  [[nodiscard]] const Value* find(std::string_view name) const;
  // Adds a null entry if there is none, and makes a null Value a map.
  Value& at(std::string_view name);
  void set(std::string_view name, Value value);
  void erase(std::string_view name);
};

// What a parser accepts. The defaults are for what users write.
struct DocumentLimits {
  std::size_t bytes = std::size_t{2} << 20U;
  std::size_t depth = 32;
  std::size_t values = 500'000;  // With aliases expanded.
  std::size_t documents = 1000;
};

// Assembles a Value from a parser's events, within the limits. It throws Failure.
class ValueBuilder {
 public:
  explicit ValueBuilder(const DocumentLimits& limits) : limits_(limits) {}

  [[nodiscard]] bool expects_key() const;
  [[nodiscard]] std::size_t depth() const { return open_.size(); }

  void key(std::string name, const Position& position);
  // A scalar, or a copy of a whole collection.
  const Value& add(Value value);
  void open(Value::Kind kind, const Position& position);
  const Value& close();
  // Counts a value's copy against the limits.
  void charge(const Value& value, const Position& position, std::size_t below = 0);

  std::vector<Value> take_documents() { return std::move(documents_); }

 private:
  struct Open {
    Value value;
    bool has_key = false;
    std::string key;
    Position key_position;
  };

  const Value& attach(Value value);

  DocumentLimits limits_;
  std::vector<Open> open_;
  std::vector<Value> documents_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace troupe
