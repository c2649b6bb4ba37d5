#include "runtime/formats/volume_tables.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

template <class T>
Table<T> with_rules(Table<T> table) {
  table
      .template field<&T::users>("access", "By user: r or rw. The user * is everyone.",
                                 {.most = 10000, .check = check_filled})
      .template field<&T::projects>("projects", "By project, for its members: r or rw.",
                                    {.most = 10000, .check = check_identifier})
      .template field<&T::quota>("quota", "Once it holds this much, no task starts that writes there.",
                                 {.least = 1});
  return table;
}

}  // namespace

const Fields& table(const VolumeDirectory* /*type*/) {
  using T = VolumeDirectory;
  static const auto fields =
      with_rules(Table<T>("VolumeDirectory", Side::Input)
                     .field<&T::path>("path", "Within the volume.",
                                      {.most = 4096, .check = check_subpath, .required = true}));
  return fields;
}

const Fields& table(const Volume* /*type*/) {
  using T = Volume;
  static const auto fields = with_rules(
      Table<T>("VolumeRequest", Side::Input)
          .field<&T::name>("name", "What tasks mount it by.", {.check = check_identifier, .required = true})
          .field<&T::path>("path", "The folder, at the same path on all nodes.",
                           {.most = 4096, .check = check_absolute_path, .required = true})
          .field<&T::directories>("directories", "Parts with further grants, or a quota of their own.",
                                  {.most = 10000}));
  return fields;
}

Result<> check_absolute_path(std::string_view path) {
  if (path.starts_with('/') && tidy_path(path)) return {};
  return failure(Fault::Invalid, in_quotes(path) + " is not an absolute path; start it with /");
}

Result<> check_subpath(std::string_view path) {
  if (!path.starts_with('/') && tidy_path(path)) return {};
  return failure(Fault::Invalid,
                 in_quotes(path) + " leaves its volume; write a folder within it, such as runs/7");
}

Result<> check_secret_name(std::string_view name) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || name.size() > 128 || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ||
      !std::ranges::all_of(name, allowed)) {
    // It is not quoted: it may be NAME=VALUE.
    return failure(
        Fault::Invalid,
        "a secret's name is that of its variable, such as WANDB_API_KEY: up to 128 letters, digits and _");
  }
  if (name.starts_with("TROUPE_"))
    return failure(Fault::Invalid, "names that start with TROUPE_ are Troupe's own; choose another");
  return {};
}

Volume tidied(Volume volume) {
  volume.path = tidy_path(volume.path).value_or("");
  for (VolumeDirectory& directory : volume.directories)
    directory.path = tidy_path(directory.path).value_or("");
  return volume;
}

}  // namespace troupe
