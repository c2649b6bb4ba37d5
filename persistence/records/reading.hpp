#pragma once

#include <optional>
#include <vector>

#include "runtime/base/unicode.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

template <class T>
T decode_record(std::string_view key, std::string_view bytes) {
  auto value = decode<T>(bytes);
  if (!value) {
    throw Failure(Fault::Internal,
                  "the stored record " + printable(key) + " is damaged: " + value.error().message);
  }
  return std::move(*value);
}

template <class T>
std::optional<T> read_record(const Snapshot& snapshot, const std::string& key) {
  const auto bytes = snapshot.get(key);
  return bytes ? std::optional(decode_record<T>(key, *bytes)) : std::nullopt;
}

template <class T>
std::vector<T> read_records(const Snapshot& snapshot, const Range& range) {
  std::vector<T> records;
  snapshot.scan(range, [&](std::string_view key, std::string_view bytes) {
    records.push_back(decode_record<T>(key, bytes));
    return true;
  });
  return records;
}

}  // namespace troupe
