#pragma once

#include "runtime/host/preparation.hpp"

namespace troupe {

struct ContainerEdits;

// The steps that give a run its surroundings. Each adds to `prepared`, and throws Failure.
struct Provisions {
  const PreparationStep& step;
  const RunFolder& folder;
  const HostOptions& options;
  Workbench& bench;
  Prepared& prepared;

  void fetch_secrets() const;
  void check_mounts() const;
  void fetch_upload() const;
  void resolve_image() const;
  void pull_image() const;

 private:
  // It throws once the run is no longer wanted.
  [[nodiscard]] std::function<void()> check() const;
  [[nodiscard]] std::string fetch(Fetch::Kind kind, std::uint64_t offset, Obstacle if_refused) const;
  void download(const Path& path) const;
  // Its bundle and its layer are `below` those of the run.
  [[nodiscard]] std::pair<Container, ImageConfig> make_container(const PreparationStep& wanted,
                                                                 const std::string& below,
                                                                 const ContainerEdits& edits) const;
};

// Makes a folder the run's user's.
void hand_over(const std::string& path, const std::optional<Account>& account);

}  // namespace troupe
