#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/model/probe.hpp"

// What the API's routes for administrators take and give.
namespace troupe {

struct NodeChange {
  bool closed = true;
  bool drain = false;
  std::optional<Duration> deadline;
};

struct BackupRequest {
  std::string folder;
};

struct VerificationView {
  std::uint64_t tasks = 0;
  Strings problems;
};

const Fields& table(const NodeChange* type);
const Fields& table(const BackupRequest* type);
const Fields& table(const VerificationView* type);
const Fields& table(const Question* type);
const Fields& table(const ActorSummary* type);
const Fields& table(const TraceLine* type);
const Fields& table(const Findings* type);

}  // namespace troupe
