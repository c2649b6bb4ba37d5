#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/model/catalog.hpp"

namespace troupe {

const Fields& table(const VolumeDirectory* type);
const Fields& table(const Volume* type);

// Checks for Rule.
Result<> check_absolute_path(std::string_view path);
Result<> check_subpath(std::string_view path);
Result<> check_secret_name(std::string_view name);

// With its paths as model/mount.hpp wants them.
Volume tidied(Volume volume);

}  // namespace troupe
