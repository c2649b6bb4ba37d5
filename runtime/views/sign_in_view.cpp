#include "runtime/views/sign_in_view.hpp"

namespace troupe {

const Fields& table(const SignInRequest* /*type*/) {
  using T = SignInRequest;
  static const auto fields = Table<T>("SignInRequest", Side::Input)
                                 .field<&T::code>("code", "That of a link.", {.most = 1024})
                                 .field<&T::token>("token", "Or a user's token.", {.most = 1024});
  return fields;
}

const Fields& table(const VisitorView* /*type*/) {
  using T = VisitorView;
  static const auto fields =
      Table<T>("Visitor", Side::Output)
          .field<&T::user>("user", "Whom the controller takes the caller for.")
          .field<&T::administrator>("administrator", "Whether they administer the cluster.")
          .field<&T::may_submit>("may_submit", "Whether it can run their tasks.")
          .field<&T::projects>("projects", "The projects that list them.")
          .field<&T::leads>("leads", "Those that they administer.")
          .field<&T::cluster>("cluster", "The cluster's name.")
          .field<&T::region>("region", "Where it is.")
          .field<&T::peers>("peers", "The other clusters that its file names.")
          .field<&T::version>("version", "The controller's.");
  return fields;
}

const Fields& table(const SignInLink* /*type*/) {
  using T = SignInLink;
  static const auto fields =
      Table<T>("SignInLink", Side::Output)
          .field<&T::path>("path", "After the console's address, it signs its maker in once.")
          .field<&T::expires_at>("expires_at", "Unless the controller restarts earlier.");
  return fields;
}

}  // namespace troupe
