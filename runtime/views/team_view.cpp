#include "runtime/views/team_view.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

constexpr Rule users{.most = 10000, .check = check_user};

}  // namespace

Result<> check_user(std::string_view name) {
  if (!name.empty() && name.size() <= 255 && printable(name) == name &&
      name.find_first_of(" :/") == std::string::npos)
    return {};
  return failure(Fault::Invalid, in_quotes(name) + " is not a user's name; give it as the nodes know it");
}

bool AuditQuery::matches(const AuditEntry& entry) const {
  const auto holds = [](const std::string& whole, const std::optional<std::string>& part) {
    return !part || lower(whole).find(lower(*part)) != std::string::npos;
  };
  return user.value_or(entry.user) == entry.user && (!refused || entry.result != AuditEntry{}.result) &&
         (!task || std::ranges::count(entry.tasks, *task) != 0) && holds(entry.action, action) &&
         (!grep || holds(join({entry.origin, entry.subject, entry.details, entry.message}, "\n"), grep));
}

TokenView view_of(const Token& token) {
  return {.id = token.id,
          .kind = token.kind,
          .user = token.user.value.empty() ? std::nullopt : std::optional(token.user),
          .issuer = token.issuer,
          .created_at = token.created_at,
          .expires_at = token.expires_at,
          .revoked_at = token.revoked_at};
}

const Fields& table(const PageQuery* /*type*/) {
  using T = PageQuery;
  static const auto fields =
      Table<T>("PageQuery", Side::Input)
          .field<&T::limit>("limit", "At most this many, in the order of their names or ids; 0 for all.")
          .field<&T::cursor>("cursor", "The Next-Cursor header of the page before.", {.most = 1024});
  return fields;
}

const Fields& table(const Revision* /*type*/) {
  using T = Revision;
  static const auto fields =
      Table<T>("Revision", Side::Input)
          .field<&T::labels>("labels", "Labels to set.", {.most = 64, .check = check_variable})
          .field<&T::unlabel>("unlabel", "Keys of labels to remove.", {.most = 64})
          .field<&T::visibility>("visibility", "Its new visibility.")
          .field<&T::share>("share", "Users who may now see and clone it.", users)
          .field<&T::unshare>("unshare", "Users who no longer may.", users);
  return fields;
}

const Fields& table(const MountObstacle* /*type*/) {
  using T = MountObstacle;
  static const auto fields =
      Table<T>("MountObstacle", Side::Output)
          .field<&T::path>("path", "Where it is mounted.")
          .field<&T::source>("source", "Such as `volume ckpt`.")
          .field<&T::message>("message", "Why the caller may not have it.")
          .field<&T::uses>("uses",
                           "The paths under it in the commands, variables, working folder and output.");
  return fields;
}

const Fields& table(const CloneView* /*type*/) {
  using T = CloneView;
  static const auto fields =
      Table<T>("Clone", Side::Output)
          .field<&T::request>("request", "A TaskRequest that gives the same task.")
          .field<&T::own>("own", "Whether it is the caller's, and so passes on what it inherited.")
          .field<&T::obstacles>("obstacles", "The mounts that the caller must replace.");
  return fields;
}

const Fields& table(const ProjectView* /*type*/) {
  using T = ProjectView;
  static const auto fields =
      Table<T>("ProjectView", Side::Output)
          .field<&T::name>("name", "Its name.")
          .field<&T::members>("members", "Who may submit to it; anyone, if none is listed.")
          .field<&T::admins>("admins", "Its administrators, who are members too.")
          .field<&T::from_file>("from_file", "The cluster file has it, and only that can change it.");
  return fields;
}

const Fields& table(const ProjectUpdate* /*type*/) {
  using T = ProjectUpdate;
  static const auto fields =
      Table<T>("ProjectUpdate", Side::Input)
          .field<&T::add>("add", "Users who are now plain members.", users)
          .field<&T::add_admins>("add_admins", "Users who are now its administrators.", users)
          .field<&T::remove>("remove", "Users who are now neither.", users);
  return fields;
}

const Fields& table(const LabelRuleView* /*type*/) {
  using T = LabelRuleView;
  static const auto fields =
      Table<T>("LabelRuleView", Side::Output)
          .field<&T::key>("key", "A key that is allowed; * for all others.")
          .field<&T::values>("values", "The values that it may have.")
          .field<&T::pattern>("pattern", "Or a regular expression for the whole value.")
          .field<&T::required>("required", "Whether every task must have it.")
          .field<&T::from_file>("from_file", "The cluster file has it, and only that can change it.");
  return fields;
}

const Fields& table(const TokenRequest* /*type*/) {
  using T = TokenRequest;
  static const auto fields =
      Table<T>("TokenRequest", Side::Input)
          .field<&T::user>("user", "Whom it stands for; the caller by default.", {.check = check_user})
          .field<&T::expires>("expires", "How long it lasts: 90d by default, and 1d for joining.",
                              {.least = 1});
  return fields;
}

const Fields& table(const TokenQuery* /*type*/) {
  static const auto fields = Table<TokenQuery>("TokenQuery", Side::Input)
                                 .field<&TokenQuery::user>("user", "This user's, in place of one's own.")
                                 .field<&TokenQuery::all>("all", "All that one may manage.");
  return fields;
}

const Fields& table(const TokenView* /*type*/) {
  using T = TokenView;
  static const auto fields =
      Table<T>("Token", Side::Output)
          .field<&T::id>("id", "It lets nobody in.")
          .field<&T::kind>("kind", "For a user, or for joining.")
          .field<&T::user>("user", "Whom it stands for.")
          .field<&T::issuer>("issuer", "Who made it.")
          .field<&T::created_at>("created_at", "When.")
          .field<&T::expires_at>("expires_at", "When it ends.")
          .field<&T::revoked_at>("revoked_at", "Null unless it was revoked.")
          .field<&T::token>("token", "The token itself, only in the answer that makes it.", {.sparse = true});
  return fields;
}

const Fields& table(const AuditQuery* /*type*/) {
  using T = AuditQuery;
  static const auto fields =
      Table<T>("AuditQuery", Side::Input)
          .field<&T::user>("user", "Done by this user.")
          .field<&T::action>("action", "With this text in the action.", {.most = 256})
          .field<&T::task>("task", "About the task of this id.")
          .field<&T::grep>("grep", "With this text in the origin, subject, details or message.",
                           {.most = 1024})
          .field<&T::refused>("refused", "Only refusals.")
          .field<&T::since>("since", "From then on.")
          .field<&T::until>("until", "Before then.")
          .field<&T::limit>("limit", "At most this many.", {.least = 1, .most = 1000})
          .field<&T::cursor>("cursor", "The Next-Cursor header of the page before.", {.most = 1024});
  return fields;
}

const Fields& table(const AuditEntry* /*type*/) {
  using T = AuditEntry;
  static const auto fields =
      Table<T>("AuditEntry", Side::Output)
          .field<&T::time>("time", "When it was asked for.")
          .field<&T::user>("user", "Who asked; empty if nobody was identified.")
          .field<&T::origin>("origin", "The socket, or an address, with the id of the token.")
          .field<&T::action>("action", "The route's operationId.")
          .field<&T::subject>("subject", "The name of what it is about.")
          .field<&T::tasks>("tasks", "The ids of the tasks that it is about, or that it made.")
          .field<&T::details>("details", "What was asked, unless that may hold a secret.")
          .field<&T::result>("result", "Done, or the kind of refusal.")
          .field<&T::message>("message", "The refusal's words.");
  return fields;
}

}  // namespace troupe
