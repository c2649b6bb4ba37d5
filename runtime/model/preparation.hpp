#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/model/image.hpp"
#include "runtime/model/plan.hpp"
#include "runtime/model/run.hpp"
#include "runtime/model/supplies.hpp"

namespace troupe {

// What the steps provide; each adds its own part.
struct Prepared {
  std::optional<Account> account;  // None if the run takes the agent's own.
  std::string interface;           // The one that has the node's address.
  std::string scratch;
  std::string hostfile;  // Its path.
  std::optional<Port> port;
  std::vector<Port> ports;
  Supplies supplies;
  ImageDigest digest;
  ImageConfig image;
  std::optional<Container> container;
  std::vector<std::pair<Container, ImageConfig>> init;  // Of each init step.
  Confinement confinement;
  std::optional<std::vector<GpuId>> visible_gpus;  // Their numbers for CUDA, where other cards are hidden.
  std::optional<Obstruction> obstruction;          // The step failed.

  // These are beside the host file. The first is a link to the node's `troupe`.
  [[nodiscard]] std::string program() const { return beside("troupe"); }
  [[nodiscard]] std::string upload() const { return beside("upload"); }
  [[nodiscard]] std::string tools() const { return beside("tools"); }
  [[nodiscard]] std::string batch_script() const { return tools() + "/slurm_script"; }

 private:
  [[nodiscard]] std::string beside(const char* name) const {
    return hostfile.substr(0, hostfile.rfind('/') + 1) + name;
  }
};

// Something that a slow step has come to. It becomes an event.
struct Milestone {
  std::string reason;
  std::string message;  // It follows "replica N is".

  friend bool operator==(const Milestone&, const Milestone&) = default;
};

// One resumable step of getting a replica ready.
struct PreparationStep {
  enum class Kind : std::uint8_t {
    FindAccount,
    CheckWorkdir,
    MakeFolders,
    FetchSecrets,
    CheckMounts,
    FetchUpload,
    ResolveImage,
    PullImage,
    ClaimPort,
  };

  RunKey key;
  Kind kind = Kind::CheckWorkdir;
  UserName owner;
  std::string address;  // The node's.
  std::string workdir;
  std::string hostfile;      // Its content.
  std::optional<Port> port;  // The one that the gang already agreed on, if any.
  std::vector<Port> ports;   // The replica's own; 0 for any.
  bool agreed = false;       // Its peers already know those.
  bool needs_tools = false;
  bool for_slurm = false;  // Those include `srun` and `scontrol`.
  bool confined = false;   // A probe is not: it may have to look at all of a node.
  Surroundings surroundings;
  Strings init_images;
  std::string batch_script;
  Resources resources;
  std::vector<GpuId> gpus;
  Prepared so_far;
  std::function<void(Milestone)> tell = [](const Milestone& /*unheard*/) {};  // From any thread.
};

}  // namespace troupe
