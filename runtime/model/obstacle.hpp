#pragma once

#include <string>

#include "runtime/base/result.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// What kept a replica from its work, where Troupe itself knows. Add new ones at the end.
enum class Obstacle : std::uint8_t {
  None,
  ImageNotFound,
  ImageDenied,
  RegistryUnreachable,
  RegistryUntrusted,
  ImageUnusable,
  RuntimeMissing,
  ContainerFailed,
  CdiMissing,
  VolumeMissing,
  SourceMissing,
  SourceEscapes,
  VolumeDenied,
  VolumeReadOnly,
  VolumeFull,
  MountRefused,
  SecretMissing,
  UploadUnusable,
  PortTaken,
  NeverHealthy,
  Unhealthy,
  AgentOutdated,
  AccountRefused,
};
constexpr auto names(Obstacle /*tag*/) {
  return name_list("None", "ImageNotFound", "ImageDenied", "RegistryUnreachable", "RegistryUntrusted",
                   "ImageUnusable", "RuntimeMissing", "ContainerFailed", "CdiMissing", "VolumeMissing",
                   "SourceMissing", "SourceEscapes", "VolumeDenied", "VolumeReadOnly", "VolumeFull",
                   "MountRefused", "SecretMissing", "UploadUnusable", "PortTaken", "NeverHealthy",
                   "Unhealthy", "AgentOutdated", "AccountRefused");
}

Reason reason_of(Obstacle obstacle);
std::string advice_for(Obstacle obstacle);
constexpr bool is_transient(Obstacle obstacle) {
  return obstacle == Obstacle::RegistryUnreachable || obstacle == Obstacle::Unhealthy;
}

struct Obstruction {
  Obstacle obstacle = Obstacle::None;
  std::string message;
};

// An Obstruction on its way out of a step of preparation.
class Obstructed : public Failure {
 public:
  Obstructed(Obstacle obstacle, std::string message)
      : Failure(Fault::Conflict, std::move(message)), obstacle_(obstacle) {}

  [[nodiscard]] Obstacle obstacle() const { return obstacle_; }

 private:
  Obstacle obstacle_;
};

}  // namespace troupe
