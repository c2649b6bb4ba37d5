#pragma once

#include "runtime/formats/cdi_file.hpp"
#include "runtime/model/preparation.hpp"

namespace troupe {

// Writes what runc needs, and the first files of the writable layer. Gives the home of the container's user.
// Neither has a variable of the task's, since those go to the guest on a descriptor. It throws Failure.
std::string make_bundle(const Container& container, const Prepared& prepared, const ContainerEdits& edits);

}  // namespace troupe
