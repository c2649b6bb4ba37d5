#pragma once

#include "runtime/images/tool.hpp"
#include "runtime/model/image.hpp"
#include "runtime/model/preparation.hpp"

namespace troupe {

// One user's dealings with one image. Its calls block, and throw Obstructed.
class Skopeo {
 public:
  // `check` throws once the result is no longer wanted.
  Skopeo(const PreparationStep& step, std::function<void()> check);

  ImageDigest resolve();

  // Into an OCI layout in the empty `folder`, under the tag `image`. Gives the image's configuration.
  std::string copy(const ImageDigest& digest, const Path& folder);

  // A file on the node is read as its user. A registry is asked by the agent, with that user's credentials.
  [[nodiscard]] std::optional<Account> reader() const;
  [[nodiscard]] const ImageName& name() const { return name_; }

 private:
  std::string manifest_of(const std::string& reference);
  ImageDigest identify_file();
  std::string run(const Strings& arguments, const std::function<bool()>& advances);
  std::string run_once(const Strings& arguments, const std::function<bool()>& advances);

  const PreparationStep& step_;
  std::function<void()> check_;
  ImageName name_;
};

// From what skopeo printed about the image of this name.
Obstruction explain_failure(const std::string& errors, const ImageName& name);

}  // namespace troupe
