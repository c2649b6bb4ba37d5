#include "runtime/model/image.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

// In the order of Kind.
constexpr auto prefixes = name_list("docker://", "oci:", "oci-archive:", "docker-archive:");

bool made_of(std::string_view word, std::string_view others, bool capitals) {
  return !word.empty() && std::ranges::all_of(word, [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
           (capitals && letter >= 'A' && letter <= 'Z') || others.find(letter) != std::string_view::npos;
  });
}

bool is_host(std::string_view part) {
  return part == "localhost" || part.find_first_of(".:") != std::string_view::npos;
}

std::optional<ImageName> in_registry(std::string_view rest) {
  ImageName name;
  if (const auto at = rest.find('@'); at != std::string_view::npos) {
    name.version = rest.substr(at);
    rest = rest.substr(0, at);
    if (name.version.size() != 72 || !name.version.starts_with("@sha256:") ||
        name.version.find_first_not_of("0123456789abcdef", 8) != std::string::npos) {
      return std::nullopt;
    }
  }
  if (const auto colon = rest.find(':', rest.rfind('/') + 1); colon != std::string_view::npos) {
    if (!made_of(rest.substr(colon + 1), "._-", true)) return std::nullopt;
    // A digest outranks a tag.
    if (name.version.empty()) name.version = rest.substr(colon);
    rest = rest.substr(0, colon);
  }
  const Strings parts = split(rest, '/');
  for (const std::string& part : parts) {
    const bool host = &part == parts.data() && parts.size() > 1 && is_host(part);
    if (!made_of(part, host ? ".-:[]" : "._-", host) || part.front() == '.' || part.front() == '-' ||
        part.back() == ':')
      return std::nullopt;
  }
  name.place = rest;
  return name;
}

std::optional<ImageName> on_disk(ImageName::Kind kind, std::string_view rest) {
  const auto colon = std::min(rest.find(':'), rest.size());
  const ImageName name{
      .kind = kind, .place = std::string(rest.substr(0, colon)), .version = std::string(rest.substr(colon))};
  return name.place.empty() || name.version == ":" ? std::nullopt : std::optional(name);
}

}  // namespace

std::string ImageName::registry() const {
  const std::string first = place.substr(0, place.find('/'));
  return first != place && is_host(first) ? lower(first) : "docker.io";
}

std::string ImageName::written() const {
  const bool bare = kind == Kind::Registry || kind == Kind::Path;
  return text("{}{}{}", bare ? "" : prefixes.at(static_cast<std::size_t>(kind)), place, version);
}

Result<ImageName> parse_image(std::string_view written) {
  using Kind = ImageName::Kind;
  std::string_view rest = trim(written);
  const bool path =
      rest.starts_with('/') || rest.starts_with("./") || rest.starts_with("../") || rest.starts_with("~/");
  Kind kind = path ? Kind::Path : Kind::Registry;
  const auto* prefix =
      std::ranges::find_if(prefixes, [&](std::string_view each) { return lower(rest).starts_with(each); });
  if (prefix != prefixes.end()) {
    kind = static_cast<Kind>(prefix - prefixes.begin());
    rest.remove_prefix(prefix->size());
  }
  const auto name = kind == Kind::Registry ? in_registry(rest) : on_disk(kind, rest);
  if (name) return *name;
  return failure(Fault::Invalid, in_quotes(written) +
                                     " is not an image; write HOST/NAME:TAG with the name in lower case, "
                                     "oci:FOLDER:TAG, oci-archive:FILE or docker-archive:FILE");
}

}  // namespace troupe
