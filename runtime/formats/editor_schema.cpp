#include "runtime/formats/editor_schema.hpp"

#include <algorithm>
#include <cctype>

#include "runtime/base/format.hpp"
#include "runtime/formats/cluster_file.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/formats/task_request.hpp"

namespace troupe {

namespace {

Value of_types(const Strings& types) { return Value::map({{"type", to_value(types)}}); }

bool has_type(const Value& schema, std::string_view type) {
  const Value* types = schema.find("type");
  return types != nullptr &&
         (types->text == type || std::ranges::count(types->items, type, &Value::text) != 0);
}

// JSON Schema's patterns have no flag for that.
Value in_any_case(const std::vector<Value>& names) {
  Strings choices;
  for (const Value& name : names) {
    std::string& choice = choices.emplace_back();
    for (const char letter : lower(name.text)) {
      const auto capital = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
      choice += capital == letter ? std::string(1, letter) : text("[{}{}]", capital, letter);
    }
  }
  return Value::map(
      {{"type", Value::of("string")}, {"pattern", Value::of(text("^ *({}) *$", join(choices, "|")))}});
}

Value either(Value first, Value second) {
  if (first.find("anyOf") == nullptr) return any_of(std::move(first), std::move(second));
  first.at("anyOf").items.push_back(std::move(second));
  return first;
}

Value or_null(Value schema) {
  if (schema.find("type") == nullptr) return either(std::move(schema), typed("null"));
  Value& types = schema.at("type");
  if (types.is_scalar()) schema.set("type", Value::list({Value::of(types.text)}));
  if (!has_type(schema, "null")) types.items.push_back(Value::of("null"));
  return schema;
}

// The API's schemas say what a program should send. This widens them to what `Form::read` takes, and writes
// each reference out, which gives an editor its clearest messages.
class Widener {
 public:
  explicit Widener(const Schemas& named) : named_(named) {}

  [[nodiscard]] Value widen(const Value& schema) const {
    Value wide = shape_of(schema);
    for (const char* note : {"description", "default"}) {
      if (const Value* given = schema.find(note)) wide.set(note, *given);
    }
    return wide;
  }

 private:
  [[nodiscard]] Value shape_of(const Value& schema) const {
    if (const Value* reference = schema.find("$ref"))
      return record(named_.at(split(reference->text, '/').back()));
    if (const Value* choices = schema.find("anyOf")) return choice(choices->items);
    if (const Value* names = schema.find("enum"))
      return any_of(Value::map({{"enum", *names}}), in_any_case(names->items));
    if (has_type(schema, "array")) return list(schema);
    if (has_type(schema, "object")) return mapping(schema);
    return scalar(schema);
  }

  [[nodiscard]] Value record(Value schema) const {
    const Value* required = schema.find("required");
    const std::vector<Value> needed = required != nullptr ? required->items : std::vector<Value>{};
    for (Value& property : schema.at("properties").items) {
      const std::string key = property.key;
      property = widen(property);
      if (std::ranges::count(needed, key, &Value::text) == 0) property = or_null(std::move(property));
      property.key = key;
    }
    return schema;
  }

  [[nodiscard]] Value choice(const std::vector<Value>& choices) const {
    // A quantity: a number, or one with a unit.
    if (has_type(choices.front(), "integer") || has_type(choices.front(), "number")) {
      Value quantity = of_types({"number", "string"});
      quantity.set("minimum", Value::number(0));
      quantity.set("pattern", Value::of("^ *[+.0-9]"));
      return quantity;
    }
    Value all = Value::list();
    for (const Value& each : choices) {
      Value wide = widen(each);
      if (wide.find("anyOf") == nullptr) wide = Value::map({{"anyOf", Value::list({wide})}});
      for (Value& part : wide.at("anyOf").items) {
        const auto same = [&](const Value& known) { return to_json(known) == to_json(part); };
        if (std::ranges::none_of(all.items, same)) all.items.push_back(std::move(part));
      }
    }
    return Value::map({{"anyOf", all}});
  }

  // One plain value stands for a list of one.
  [[nodiscard]] Value list(Value schema) const {
    for (const char* note : {"description", "default"}) schema.erase(note);
    const Value item = widen(schema.at("items"));
    schema.set("items", is_text(item) ? or_null(item) : item);
    return has_type(item, "object") ? schema : either(item, schema);
  }

  [[nodiscard]] Value mapping(Value schema) const {
    const Value entry = widen(schema.at("additionalProperties"));
    schema.set("additionalProperties", is_text(entry) || has_type(entry, "object") ? or_null(entry) : entry);
    return schema;
  }

  static bool is_text(const Value& wide) { return has_type(wide, "string") && has_type(wide, "boolean"); }

  static Value scalar(Value schema) {
    if (has_type(schema, "integer")) {
      schema.set("type", to_value(Strings{"integer", "string"}));
      schema.set("pattern", Value::of("^ *\\+?[0-9][.0-9]*([eE][-+]?[0-9]+)? *$"));
    } else if (has_type(schema, "string")) {
      schema.set("type", to_value(Strings{"string", "number", "boolean"}));
      schema.erase("format");
    } else if (has_type(schema, "boolean")) {
      const Value words = to_value(Strings{"true", "false", "yes", "no", "on", "off", "1", "0"});
      const Value digits = Value::map({{"enum", Value::list({Value::number(0), Value::number(1)})}});
      return either(any_of(typed("boolean"), in_any_case(words.items)), digits);
    }
    return schema;
  }

  const Schemas& named_;
};

template <class Request>
Value file_schema(std::string_view title) {
  Schemas named;
  const Value root = schema_of<Request>(named);
  Value schema = Value::map(
      {{"$schema", Value::of("http://json-schema.org/draft-07/schema#")}, {"title", Value::of(title)}});
  const Value wide = Widener(named).widen(root);
  for (const Value& part : wide.items) schema.set(part.key, part);
  return schema;
}

}  // namespace

Value task_file_schema() { return file_schema<TaskRequest>("Troupe task file"); }
Value cluster_file_schema() { return file_schema<ClusterRequest>("Troupe cluster file"); }

}  // namespace troupe
