#include "runtime/formats/value.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

void refuse_repeated_keys(Value& map) {
  std::vector<const Value*> sorted;
  sorted.reserve(map.items.size());
  for (const Value& item : map.items) sorted.push_back(&item);
  std::ranges::stable_sort(sorted, {}, &Value::key);
  const auto twin = std::ranges::adjacent_find(sorted, [](const Value* a, const Value* b) {
    // A line that is only there twice leaves no doubt.
    const bool alike = a->kind == Value::Kind::Text && b->kind == a->kind && a->text == b->text;
    return a->key == b->key && !alike;
  });
  if (twin == sorted.end() && std::ranges::adjacent_find(sorted, {}, &Value::key) != sorted.end()) {
    std::set<std::string> keys;
    std::erase_if(map.items, [&](const Value& item) { return !keys.insert(item.key).second; });
    return;
  }
  if (twin == sorted.end()) return;
  (*std::next(twin))
      ->position.refuse(text("repeated key {}, first on line {}; keep one of them", in_quotes((*twin)->key),
                             (*twin)->position.line));
}

}  // namespace

std::string Position::describe() const {
  const std::string name = source ? printable(*source) : "input";
  return line == 0 ? name : text("{}:{}", name, line);
}

void Position::refuse(std::string_view problem) const {
  throw Failure(Fault::Invalid, text("{}: {}", describe(), problem));
}

Value Value::map(std::vector<std::pair<std::string_view, Value>> entries) {
  Value result{.kind = Kind::Map};
  for (auto& [name, value] : entries) result.items.emplace_back(std::move(value)).key = name;
  return result;
}

const Value* Value::find(std::string_view name) const {
  const auto item = std::ranges::find(items, name, &Value::key);
  return kind != Kind::Map || item == items.end() ? nullptr : &*item;
}

Value& Value::at(std::string_view name) {
  if (is_null()) kind = Kind::Map;
  const auto item = std::ranges::find(items, name, &Value::key);
  return item != items.end() ? *item
                             : items.emplace_back(Value{.key = std::string(name), .position = position});
}

void Value::set(std::string_view name, Value value) {
  value.key = name;
  at(name) = std::move(value);
}

void Value::erase(std::string_view name) {
  if (kind == Kind::Map) std::erase_if(items, [&](const Value& item) { return item.key == name; });
}

bool ValueBuilder::expects_key() const {
  return !open_.empty() && open_.back().value.kind == Value::Kind::Map && !open_.back().has_key;
}

void ValueBuilder::key(std::string name, const Position& position) {
  open_.back().has_key = true;
  open_.back().key = std::move(name);
  open_.back().key_position = position;
}

void ValueBuilder::charge(const Value& value, const Position& position, std::size_t below) {
  bytes_ += value.text.size() + value.key.size();
  if (++values_ > limits_.values || bytes_ / 8 > limits_.bytes) {
    position.refuse(
        text("the document is over the limit of {} values or {}, counting what its aliases expand to",
             limits_.values, Bytes{static_cast<std::int64_t>(limits_.bytes * 8)}));
  }
  if (open_.size() + below > limits_.depth) {
    position.refuse(text("nested deeper than the limit of {} levels", limits_.depth));
  }
  for (const Value& item : value.items) charge(item, position, below + 1);
}

const Value& ValueBuilder::add(Value value) {
  charge(value, value.position);
  return attach(std::move(value));
}

void ValueBuilder::open(Value::Kind kind, const Position& position) {
  if (expects_key()) {
    position.refuse("a key must be plain text; put a value that starts with { or [ in quotes");
  }
  Value value{.kind = kind, .position = position};
  charge(value, position);
  open_.push_back({.value = std::move(value)});
}

const Value& ValueBuilder::close() {
  Value value = std::move(open_.back().value);
  open_.pop_back();
  if (value.kind == Value::Kind::Map) refuse_repeated_keys(value);
  return attach(std::move(value));
}

const Value& ValueBuilder::attach(Value value) {
  value.key.clear();
  if (open_.empty()) {
    if (documents_.size() == limits_.documents) {
      value.position.refuse(text("over the limit of {} documents", limits_.documents));
    }
    return documents_.emplace_back(std::move(value));
  }
  Open& parent = open_.back();
  if (std::exchange(parent.has_key, false)) {
    value.key = std::move(parent.key);
    value.position = parent.key_position;
  }
  return parent.value.items.emplace_back(std::move(value));
}

}  // namespace troupe
