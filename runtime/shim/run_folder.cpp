#include "runtime/shim/run_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>

#include "runtime/codec/codec.hpp"

namespace troupe {
namespace {

// The record file is two slots, the marker's and then the exit's. A slot is a length, a checksum and a
// message, padded with zeros to a whole number of pages.
constexpr std::size_t page = 4096;
using SlotHeader = std::array<std::uint32_t, 2>;

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t hash = 2166136261U;  // FNV-1a
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

std::size_t slot_size(std::size_t length) { return (sizeof(SlotHeader) + length + page - 1) / page * page; }

std::string slot(const std::string& message) {
  const SlotHeader header{static_cast<std::uint32_t>(message.size()), checksum(message)};
  const auto bytes = std::bit_cast<std::array<char, sizeof header>>(header);
  std::string result = std::string(bytes.data(), bytes.size()) + message;
  result.resize(slot_size(message.size()));
  return result;
}

template <class T>
std::optional<T> take_slot(std::string_view& file) {
  SlotHeader header{};
  if (file.size() < sizeof header) return std::nullopt;
  std::memcpy(header.data(), &file.front(), sizeof header);
  const std::string_view message = file.substr(sizeof header, header[0]);
  file.remove_prefix(std::min(file.size(), slot_size(header[0])));
  if (checksum(message) != header[1]) return std::nullopt;
  auto value = decode<T>(message);
  return value ? std::optional(std::move(*value)) : std::nullopt;
}

Result<> write_synced(const Fd& file, const std::string& bytes, const Path& path) {
  if (file && write_all(file.get(), bytes) == bytes.size() && fdatasync(file.get()) == 0) return {};
  return system_failure("cannot write " + path.string());
}

}  // namespace

Result<> RunFolder::write_marker(const StartMarker& marker) const {
  const Fd file = open_file(record(), O_WRONLY | O_CREAT | O_EXCL);
  if (!file && errno == EEXIST) return failure(Fault::Conflict, "the run was started before");
  return write_synced(file, slot(encode(marker)) + std::string(page, '\0'), record())
      .and_then([&] { return sync_folder(path_); })
      .and_then([&] { return sync_folder(path_.parent_path()); });
}

Result<> RunFolder::write_exit(const Exit& exit) const {
  const Fd file = open_file(record(), O_WRONLY);
  if (file) lseek(file.get(), -static_cast<off_t>(page), SEEK_END);
  return write_synced(file, slot(encode(exit)), record());
}

Result<std::optional<RunRecord>> RunFolder::read() const {
  const auto content = read_file(record());
  if (!content && content.error().fault == Fault::NotFound) return std::nullopt;
  if (!content) return failure(content.error());
  std::string_view rest = *content;
  RunRecord result{.marker = take_slot<StartMarker>(rest)};
  result.exit = take_slot<Exit>(rest);
  return result;
}

Path RunFolder::annex() const {
  std::error_code absent;
  const Path target = std::filesystem::read_symlink(annex_link(), absent);
  return absent ? path_ : target;
}

}  // namespace troupe
