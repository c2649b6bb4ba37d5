#pragma once

#include <map>

#include "runtime/importers/notes.hpp"

namespace troupe {

// What has been looked at in a file's manifests, and whether all that is below it counts too.
struct Perusal {
  Notes& notes;
  std::map<const Value*, bool> seen;
};

// A place in a manifest, which may hold nothing. Whatever no Field has reached is named in a warning.
class Field {
 public:
  Field(const Value& document, Perusal& reading)
      : value_(&document), position_(document.position), reading_(&reading) {}

  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }
  Field operator[](std::string_view key) const;
  // This one, or the other if this holds nothing.
  Field operator|(const Field& other) const { return *this ? *this : other; }
  [[nodiscard]] std::vector<Field> list() const;
  [[nodiscard]] std::vector<Field> entries() const;
  [[nodiscard]] const std::string& key() const { return value_->key; }
  [[nodiscard]] const Position& position() const { return position_; }
  // All of it, which then needs no warning.
  const Value* take() const;  // NOLINT(modernize-use-nodiscard): it is also called only for that.

  // Each is empty if there is nothing, or after a fault.
  [[nodiscard]] std::string raw() const;
  // `key` is that of a task file which it sets, if an option can replace that.
  [[nodiscard]] std::string word(std::string_view key = "") const;
  [[nodiscard]] std::string code() const;
  template <class T>
  [[nodiscard]] std::optional<T> as(const Rule& rule = {}) const {
    const Value plain{.kind = Value::Kind::Text, .text = word(), .position = position_};
    if (plain.text.empty()) return std::nullopt;
    T result{};
    return accept([&] { Form<T>::read(result, {.value = plain}, rule); }) ? std::optional(result)
                                                                          : std::nullopt;
  }
  [[nodiscard]] std::optional<std::uint32_t> count() const {
    return as<std::uint32_t>({.most = 2'147'483'647});
  }
  [[nodiscard]] bool is_true() const { return as<bool>().value_or(false); }

  void warn(std::string_view what) const;
  void fault(std::string_view what) const;
  void warn_of_the_unread() const;

 private:
  [[nodiscard]] Field child(const Value* value, const std::string& step) const;
  [[nodiscard]] bool is(Value::Kind kind) const;
  bool accept(const std::function<void()>& read) const;

  const Value* value_;
  Position position_;  // Of the nearest that is there.
  std::string path_;
  Perusal* reading_;
};

}  // namespace troupe
