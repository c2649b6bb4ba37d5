#include "actors/controller/transactions.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/indexes.hpp"
#include "persistence/records/keys.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

Batch expulsion(const Snapshot& snapshot, const Expel& expel, Time now) {
  const NodeName& name = expel.name;
  const bool force = expel.force;
  auto member = read_member(snapshot, name);
  if (!member || (member->removed_at && !read_node(snapshot, name))) {
    throw Failure(Fault::NotFound,
                  text("there is no node {}; `troupe nodes` lists them", in_quotes(name.value)));
  }
  if (const auto tasks = tasks_in(snapshot, Index::Node, {name.value}); !force && !tasks.empty()) {
    throw Failure(Fault::Conflict, text("node {0} still has live tasks ({1}); first run `troupe admin drain "
                                        "{0}`, or add --force to end them",
                                        name, fact(tasks)));
  }
  if (!force && std::ranges::any_of(read_node(snapshot, name).value_or(Node{}).strays, &Stray::spared)) {
    throw Failure(
        Fault::Conflict,
        text("node {} still runs replicas that the store never knew; add --force to end them", name));
  }
  member->removed_at = now;
  member->departed = expel.departing;
  return {write_member(*member)};
}

// Owns the tokens and the members. Checking one needs only a snapshot, and so never waits here.
class IdentityShell {
 public:
  IdentityShell(Self<IdentityActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), transactions_(self_) {}

  void on(const IssueToken& issue) {
    const auto decide = [token = issue.token](const Snapshot& snapshot) {
      Batch batch{write_token(token)};
      // For a while an expired token is still told apart from a wrong one.
      for (const Token& old : read_tokens(snapshot)) {
        if (old.expires_at + 30 * 24h < token.created_at) batch.push_back({.key = keys::token(old.id)});
      }
      return batch;
    };
    transactions_.add({.decide = decide, .then = issue.done, .trail = issue.trail});
  }

  void on(const RevokeTokens& revoke) {
    const auto decide = [ids = revoke.ids, now = self_.now()](const Snapshot& snapshot) {
      Batch batch;
      for (const TokenId& id : ids) {
        auto token = read_token(snapshot, id);
        if (!token || token->revoked_at) continue;
        token->revoked_at = now;
        batch.push_back(write_token(*token));
      }
      return batch;
    };
    transactions_.add({.decide = decide, .then = revoke.done, .trail = revoke.trail});
  }

  void on(const Join& join) {
    const auto decide = [application = join.application, now = self_.now()](const Snapshot& snapshot) {
      const auto known = read_member(snapshot, application.name);
      const Member member =
          must(admit_member(application, read_token(snapshot, application.token), known, now));
      // A newcomer would report its predecessor's replicas as gone, though their lease may still run.
      if (known && known->removed_at && read_node(snapshot, member.name)) {
        throw Failure(Fault::Unavailable,
                      text("the tasks of the {} that was removed are not all given up yet", member.name));
      }
      return Batch{write_member(member)};
    };
    transactions_.add(
        {.decide = decide, .then = tell_node(join.application.name, join.done), .trail = join.trail});
  }

  void on(const Expel& expel) {
    const auto decide = [expel, now = self_.now()](const Snapshot& snapshot) {
      return expulsion(snapshot, expel, now);
    };
    transactions_.add({.decide = decide, .then = tell_node(expel.name, expel.done), .trail = expel.trail});
  }

  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const { return {{"waiting", fact(transactions_.waiting())}}; }

 private:
  std::function<void(const Result<>&)> tell_node(const NodeName& name, const Reply<>& done) {
    return [this, name, done](const Result<>& result) {
      if (!result) {
        done(result);
        return;
      }
      refresh_node(self_.directory(), controller_, name,
                   Reply<>([done](const Result<>& /*either*/) { done({}); }));
    };
  }

  Self<IdentityActor> self_;
  const Controller* controller_;
  Transactions<IdentityActor> transactions_;
};

}  // namespace

void start_identity(Directory& directory, const Controller* controller) {
  start_actor<IdentityShell>(directory, identity_address(), cluster_address().name, controller);
}

}  // namespace troupe
