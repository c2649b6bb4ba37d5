#pragma once

#include "runtime/images/shelf.hpp"
#include "runtime/model/preparation.hpp"

namespace troupe {

struct PulledImage {
  Path files;
  ImageConfig config;
  Fd hold;
};

// From the shelf, where it is put if need be. `staging` is a folder that all users can reach. It blocks until
// `check` throws, and throws Failure itself.
PulledImage pull_image(const PreparationStep& step, const Shelf& shelf, const Path& staging,
                       const std::function<void()>& check);

}  // namespace troupe
