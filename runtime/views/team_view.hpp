#pragma once

#include "runtime/formats/cluster_file.hpp"
#include "runtime/formats/pool_tables.hpp"
#include "runtime/model/audit.hpp"
#include "runtime/model/identity.hpp"
#include "runtime/model/search.hpp"
#include "runtime/views/task_view.hpp"

// Sharing, projects, tokens and the audit log, as the API shows and takes them.
namespace troupe {

struct PageQuery {
  std::uint32_t limit = 0;
  std::optional<std::string> cursor;
};

struct MountObstacle {
  std::string path;
  std::string source;
  std::string message;
  Strings uses;
};

struct CloneView {
  Value request;
  bool own = false;
  std::vector<MountObstacle> obstacles;
};

struct ProjectView {
  std::string name;
  std::vector<UserName> members;
  std::vector<UserName> admins;
  bool from_file = false;
};

struct ProjectUpdate {
  std::vector<UserName> add;
  std::vector<UserName> add_admins;
  std::vector<UserName> remove;
};

struct LabelRuleView {
  std::string key;
  Strings values;
  std::optional<std::string> pattern;
  bool required = false;
  bool from_file = false;
};

struct TokenRequest {
  std::optional<UserName> user;
  std::optional<Duration> expires;
};

struct TokenQuery {
  std::optional<UserName> user;
  bool all = false;
};

struct TokenView {
  TokenId id;
  TokenKind kind = TokenKind::User;
  std::optional<UserName> user;
  UserName issuer;
  Time created_at;
  Time expires_at;
  std::optional<Time> revoked_at;
  std::optional<std::string> token;
};

struct AuditQuery {
  std::optional<UserName> user;
  std::optional<std::string> action;
  std::optional<TaskId> task;
  std::optional<std::string> grep;
  bool refused = false;
  std::optional<Time> since;
  std::optional<Time> until;
  std::uint32_t limit = 50;
  std::optional<std::string> cursor;

  // Apart from the times.
  [[nodiscard]] bool matches(const AuditEntry& entry) const;
};

const Fields& table(const PageQuery* type);
const Fields& table(const Revision* type);
const Fields& table(const MountObstacle* type);
const Fields& table(const CloneView* type);
const Fields& table(const ProjectView* type);
const Fields& table(const ProjectUpdate* type);
const Fields& table(const LabelRuleView* type);
const Fields& table(const TokenRequest* type);
const Fields& table(const TokenQuery* type);
const Fields& table(const TokenView* type);
const Fields& table(const AuditQuery* type);
const Fields& table(const AuditEntry* type);

// For Rule.
Result<> check_user(std::string_view name);

TokenView view_of(const Token& token);

}  // namespace troupe
