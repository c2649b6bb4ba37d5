#pragma once

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <cstring>
#include <optional>

#include "runtime/codec/codec.hpp"
#include "schemas/common.capnp.h"

// The pieces that the codec's files share. Each type has a `put` and a `get`.
namespace troupe::mapping {

inline capnp::Text::Reader view(const std::string& text) { return {text.c_str(), text.size()}; }
inline std::string get(capnp::Text::Reader text) { return {text.begin(), text.size()}; }

inline capnp::Data::Reader bytes(const std::string& data) { return view(data).asBytes(); }
inline std::string get(capnp::Data::Reader data) { return {data.asChars().begin(), data.size()}; }

inline std::int64_t micros(Time time) { return time.time_since_epoch().count(); }
inline std::int64_t micros(const std::optional<Time>& time) { return micros(time.value_or(Time{})); }
inline Time time_at(std::int64_t micros) { return Time{Duration{micros}}; }
inline std::int64_t micros(Uptime time) { return time.time_since_epoch().count(); }
inline Uptime uptime_at(std::int64_t micros) { return Uptime{Duration{micros}}; }

// For a field whose default means that it is absent.
template <class T>
std::optional<T> if_set(T value) {
  return value == T{} ? std::nullopt : std::optional<T>(std::move(value));
}

template <NamedEnum Enum, class Wire>
Enum from_wire(Wire value) {
  if (static_cast<std::size_t>(value) >= names(Enum{}).size()) {
    throw Failure(Fault::Invalid, "it holds a value that only a newer version knows");
  }
  return static_cast<Enum>(value);
}

template <class Items>
unsigned count(const Items& items) {
  return static_cast<unsigned>(items.size());
}

template <class List, class Items, class Put>
void put_each(List list, const Items& items, Put put) {
  unsigned index = 0;
  for (const auto& item : items) put(list[index++], item);
}

template <class List, class Get>
auto get_each(List list, Get get) {
  std::vector<decltype(get(list[0]))> items;
  items.reserve(list.size());
  for (const auto item : list) items.push_back(get(item));
  return items;
}

void put(capnp::List<capnp::Text>::Builder out, const Strings& texts);
Strings get(capnp::List<capnp::Text>::Reader in);
template <class Tag>
void put(capnp::List<capnp::Text>::Builder out, const std::vector<Strong<Tag, std::string>>& names) {
  for (unsigned index = 0; index < out.size(); ++index) out.set(index, view(names[index].value));
}
template <class Name>
std::vector<Name> get_names(capnp::List<capnp::Text>::Reader in) {
  return get_each(in, [](capnp::Text::Reader text) { return Name{get(text)}; });
}
inline void put(capnp::List<std::uint8_t>::Builder out, const std::vector<std::uint8_t>& codes) {
  for (unsigned index = 0; index < out.size(); ++index) out.set(index, codes[index]);
}
inline std::vector<std::uint8_t> get(capnp::List<std::uint8_t>::Reader in) {
  return get_each(in, [](std::uint8_t code) { return code; });
}
void put(capnp::List<schema::Pair>::Builder out, const StringMap& pairs);
StringMap get(capnp::List<schema::Pair>::Reader in);
void put(capnp::List<std::uint32_t>::Builder out, const std::vector<GpuId>& gpus);
std::vector<GpuId> get(capnp::List<std::uint32_t>::Reader in);

void put(schema::Resources::Builder out, const Resources& resources);
Resources get(schema::Resources::Reader in);
void put(schema::Monitoring::Builder out, const Monitoring& monitoring);
Monitoring get(schema::Monitoring::Reader in);
void put(schema::Steps::Builder out, const Steps& steps);
Steps get(schema::Steps::Reader in);
void put(schema::Sample::Builder out, const Sample& sample);
Sample get(schema::Sample::Reader in);
void put(schema::Plan::Builder out, const TaskPlan& plan);
TaskPlan get(schema::Plan::Reader in);
void put(schema::ArrayPlace::Builder out, const ArrayPlace& place);
ArrayPlace get(schema::ArrayPlace::Reader in);
void put(schema::RunKey::Builder out, const RunKey& key);
RunKey get(schema::RunKey::Reader in);
void put(schema::GpuUse::Builder out, const GpuUse& use);
GpuUse get(schema::GpuUse::Reader in);
void put(schema::Started::Builder out, const Started& started);
Started get(schema::Started::Reader in);
void put(schema::Exit::Builder out, const Exit& exit);
Exit get(schema::Exit::Reader in);
void put(schema::RunStatus::Builder out, const RunStatus& status);
RunStatus get(schema::RunStatus::Reader in);
void put(schema::Capacity::Builder out, const Capacity& capacity);
Capacity get(schema::Capacity::Reader in);
void put(schema::Profile::Builder out, const Profile& profile);
Profile get(schema::Profile::Reader in);

void put(capnp::List<std::uint16_t>::Builder out, const std::vector<Port>& ports);
std::vector<Port> get(capnp::List<std::uint16_t>::Reader in);
void put(capnp::List<schema::Mount>::Builder out, const std::vector<Mount>& mounts);
std::vector<Mount> get(capnp::List<schema::Mount>::Reader in);
void put(schema::HealthCheck::Builder out, const HealthCheck& check);
HealthCheck get(schema::HealthCheck::Reader in);
void put(schema::Surroundings::Builder out, const Surroundings& around);
Surroundings get(schema::Surroundings::Reader in);
void put(schema::StorageRules::Builder out, const StorageRules& rules);
StorageRules get(schema::StorageRules::Reader in);
void put(schema::StorageUse::Builder out, const StorageUse& use);
StorageUse get(schema::StorageUse::Reader in);
void put(schema::Condition::Builder out, const Condition& condition);
Condition get(schema::Condition::Reader in);
void put(capnp::List<schema::CardUse>::Builder out, const std::vector<CardUse>& cards);
std::vector<CardUse> get(capnp::List<schema::CardUse>::Reader in);

std::string flatten(capnp::MessageBuilder& message);
Result<> with_message(std::string_view bytes, const std::function<void(capnp::MessageReader&)>& read);

}  // namespace troupe::mapping

// Defines `encode` and `decode` for a type from its `put` and `get`. A macro, so that it sees the
// overloads of the file that uses it.
#define TROUPE_CODEC(Type, Root)                                                                           \
  template <>                                                                                              \
  std::string encode<Type>(const Type& value) {                                                            \
    capnp::MallocMessageBuilder message(64);                                                               \
    mapping::put(message.initRoot<schema::Root>(), value);                                                 \
    return mapping::flatten(message);                                                                      \
  }                                                                                                        \
  template <>                                                                                              \
  Result<Type> decode<Type>(std::string_view bytes) {                                                      \
    Type value{};                                                                                          \
    const auto read = [&](capnp::MessageReader& in) { value = mapping::get(in.getRoot<schema::Root>()); }; \
    if (const auto done = mapping::with_message(bytes, read); !done) return failure(done.error());         \
    return value;                                                                                          \
  }
