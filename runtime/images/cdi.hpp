#pragma once

#include "runtime/formats/cdi_file.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// What a container needs for these NVIDIA cards, each with its UUID. It throws Obstructed.
ContainerEdits edits_for_cards(const std::vector<std::pair<GpuId, std::string>>& cards);

}  // namespace troupe
