#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/formats/value.hpp"

// Each public type has one table of its fields, found by `table(const T*)`. The table drives reading,
// writing, the suggestions for unknown keys, and JSON Schema. A default is the member's initial value.
namespace troupe {

struct Rule {
  std::int64_t least = 0;  // Of a number; for a quantity, 1 means more than none.
  std::int64_t most = 0;   // Of a number, or the length of a text or a collection. 0 is no limit.
  Result<> (*check)(std::string_view) = nullptr;  // Of a text, each text in a list, or each key of a map.
  bool required = false;
  bool sparse = false;  // Left out of output when it is null.
};

// People write inputs, so those take units and refuse unknown keys. Outputs hold plain numbers.
enum class Side : std::uint8_t { Input, Output };

// Where a value is being read.
struct Place {
  const Value& value;
  const Place* parent = nullptr;
  Side side = Side::Input;

  [[nodiscard]] Place child(const Value& item) const { return {.value = item, .parent = this, .side = side}; }
  // "task.yaml:3: resources.gpus"
  [[nodiscard]] std::string describe() const;
  [[noreturn]] void refuse(std::string_view problem) const;

  void expect(Value::Kind kind, const Rule& rule) const;
  [[nodiscard]] const std::string& scalar() const;

  template <class T>
  [[nodiscard]] T accept(Result<T> result) const {
    if (!result) refuse(result.error().message);
    return must(std::move(result));
  }
};

// The named schemas that others refer to.
using Schemas = std::map<std::string, Value>;

// How a C++ type appears in a document: `read`, `write` and `schema`.
template <class T>
struct Form;

// A table with its type erased, so that the code which walks it is compiled once.
class Fields {
 public:
  struct Field {
    std::string_view name;
    std::string_view description;
    Rule rule;
    void (*read)(void* object, const Place&, const Rule&);
    Value (*write)(const void* object, Side);
    Value (*schema)(const Rule&, Side, Schemas&);
  };

  Fields(std::string_view name, Side side) : name_(name), side_(side) {}

  void read(void* object, const Place& place) const;
  [[nodiscard]] Value write(const void* object) const;
  Value schema(const void* defaults, Schemas& schemas) const;

 protected:
  void add(const Field& field) { fields_.push_back(field); }

 private:
  [[noreturn]] void refuse_unknown(const Place& place) const;

  std::string_view name_;
  Side side_;
  std::vector<Field> fields_;
};

template <class T>
class Table : public Fields {
 public:
  using Fields::Fields;

  template <auto member>
  Table& field(std::string_view name, std::string_view description, const Rule& rule = {}) {
    using Member = Form<std::remove_cvref_t<decltype(std::declval<T>().*member)>>;
    add({.name = name,
         .description = description,
         .rule = rule,
         .read = [](void* object, const Place& place,
                    const Rule& limits) { Member::read(static_cast<T*>(object)->*member, place, limits); },
         .write = [](const void* object,
                     Side side) { return Member::write(static_cast<const T*>(object)->*member, side); },
         .schema = Member::schema});
    return *this;
  }
};

template <class T>
concept Tabled = requires(const T* type) { table(type); };

template <Tabled T>
struct Form<T> {
  static void read(T& object, const Place& place, const Rule& /*rule*/) {
    table(&object).read(&object, place);
  }
  static Value write(const T& object, Side /*side*/) { return table(&object).write(&object); }
  static Value schema(const Rule& /*rule*/, Side /*side*/, Schemas& schemas) {
    const T defaults{};
    return table(&defaults).schema(&defaults, schemas);
  }
};

// Throws Failure.
template <class T>
T from_value(const Value& value) {
  T object{};
  Form<T>::read(object, {.value = value}, {});
  return object;
}

template <class T>
Value to_value(const T& object) {
  return Form<T>::write(object, Side::Output);
}

template <class T>
Value schema_of(Schemas& schemas) {
  return Form<T>::schema({}, Side::Output, schemas);
}

}  // namespace troupe
