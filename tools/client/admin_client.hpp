#pragma once

#include "runtime/model/identity.hpp"
#include "runtime/model/probe.hpp"
#include "tools/client/client.hpp"

namespace troupe {

// A session of the Admin interface; schemas/admin.capnp is the manual. Every failure is thrown as Failure.
class AdminClient {
 public:
  explicit AdminClient(Client& client);
  AdminClient(const AdminClient&) = delete;
  AdminClient& operator=(const AdminClient&) = delete;
  ~AdminClient();

  Findings probe(const Question& question);
  void cordon(const std::string& node, bool closed, bool drain, std::optional<Duration> deadline);
  void remove(const std::string& node, bool force);
  // The token itself, and its record.
  std::pair<std::string, Token> issue_token(TokenKind kind, const std::string& user, Duration lifetime);
  std::vector<Token> list_tokens();
  std::vector<Token> revoke_tokens(const std::string& id, const std::string& user);
  void back_up(const std::string& folder);
  // How many tasks were checked, and the problems.
  std::pair<std::uint64_t, Strings> verify();

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace troupe
