#include "runtime/formats/fields.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

std::string path_of(const Place& place) {
  if (place.parent == nullptr) return "";
  const std::string above = path_of(*place.parent);
  const Value& parent = place.parent->value;
  if (parent.kind == Value::Kind::List) return text("{}[{}]", above, &place.value - parent.items.data());
  return (above.empty() ? "" : above + ".") + printable(place.value.key.substr(0, 64));
}

std::string_view noun(Value::Kind kind) {
  if (kind == Value::Kind::Map) return "a mapping of `key: value` pairs";
  return kind == Value::Kind::List ? "a list" : "a single value";
}

bool is_empty(const Value& value) { return value.is_null() || (!value.is_scalar() && value.items.empty()); }

}  // namespace

std::string Place::describe() const {
  const std::string path = value.position.line == 0 ? "" : path_of(*this);
  return value.position.describe() + (path.empty() ? "" : ": " + path);
}

void Place::refuse(std::string_view problem) const {
  throw Failure(Fault::Invalid, text("{}: {}", describe(), problem));
}

void Place::expect(Value::Kind kind, const Rule& rule) const {
  if (value.kind != kind) refuse(text("expected {}, but found {}", noun(kind), noun(value.kind)));
  if (rule.most != 0 && std::cmp_greater(value.items.size(), rule.most)) {
    refuse(text("{} entries are over the limit of {}", value.items.size(), rule.most));
  }
}

const std::string& Place::scalar() const {
  if (!value.is_scalar()) {
    refuse(text("expected a single value, but found {}; put text in quotes", noun(value.kind)));
  }
  return value.text;
}

void Fields::refuse_unknown(const Place& place) const {
  Strings known;
  for (const Field& field : fields_) known.emplace_back(field.name);
  const std::string within = path_of(*place.parent);
  place.value.position.refuse(text("unknown key {}{}; the nearest valid key is \"{}\"",
                                   in_quotes(place.value.key), within.empty() ? "" : " in " + within,
                                   nearest(place.value.key, known)));
}

void Fields::read(void* object, const Place& place) const {
  place.expect(Value::Kind::Map, {});
  for (const Value& item : place.value.items) {
    const auto field = std::ranges::find(fields_, item.key, &Field::name);
    Place here = place.child(item);
    here.side = side_;
    if (field == fields_.end() && side_ == Side::Input) refuse_unknown(here);
    if (field == fields_.end() || item.is_null()) continue;
    field->read(object, here, field->rule);
  }
  for (const Field& field : fields_) {
    if (!field.rule.required) continue;
    const Value* item = place.value.find(field.name);
    if (item == nullptr || item->is_null()) {
      place.refuse(text("the key \"{}\" is missing; add it", field.name));
    }
  }
}

Value Fields::write(const void* object) const {
  Value map = Value::map();
  map.items.reserve(fields_.size());
  for (const Field& field : fields_) {
    Value value = field.write(object, side_);
    if (side_ == Side::Input ? is_empty(value) : field.rule.sparse && value.is_null()) continue;
    map.items.emplace_back(std::move(value)).key = field.name;
  }
  return map;
}

Value Fields::schema(const void* defaults, Schemas& schemas) const {
  Value properties = Value::map();
  Value required = Value::list();
  for (const Field& field : fields_) {
    Value property = field.schema(field.rule, side_, schemas);
    property.set("description", Value::of(field.description));
    if (Value initial = field.write(defaults, side_);
        side_ == Side::Input && !field.rule.required && !is_empty(initial)) {
      property.set("default", std::move(initial));
    }
    properties.set(field.name, std::move(property));
    if (side_ == Side::Input ? field.rule.required : !field.rule.sparse) {
      required.items.push_back(Value::of(field.name));
    }
  }
  Value& schema = schemas[std::string(name_)] =
      Value::map({{"type", Value::of("object")}, {"properties", properties}});
  if (!required.items.empty()) schema.set("required", required);
  if (side_ == Side::Input) schema.set("additionalProperties", Value::boolean(false));
  return Value::map({{"$ref", Value::of(text("#/components/schemas/{}", name_))}});
}

}  // namespace troupe
