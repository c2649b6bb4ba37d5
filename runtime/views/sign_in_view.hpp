#pragma once

#include "runtime/formats/cluster_file.hpp"

namespace troupe {

// One of the two.
struct SignInRequest {
  std::optional<std::string> code;
  std::optional<std::string> token;
};

struct VisitorView {
  UserName user;
  bool administrator = false;
  bool may_submit = false;
  Strings projects;
  Strings leads;
  std::string cluster;
  std::optional<std::string> region;
  std::vector<PeerCluster> peers;
  std::string version;
};

struct SignInLink {
  std::string path;
  Time expires_at;
};

const Fields& table(const SignInRequest* type);
const Fields& table(const VisitorView* type);
const Fields& table(const SignInLink* type);

}  // namespace troupe
