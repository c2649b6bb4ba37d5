#include "runtime/views/admin_view.hpp"

namespace troupe {

const Fields& table(const NodeChange* /*type*/) {
  using T = NodeChange;
  static const auto fields =
      Table<T>("Cordon", Side::Input)
          .field<&T::closed>("closed", "False ends a cordon, a drain or a quarantine.")
          .field<&T::drain>("drain", "Show it as draining until its work is gone.")
          .field<&T::deadline>("deadline", "Of a drain: evict what still runs after this long.");
  return fields;
}

const Fields& table(const BackupRequest* /*type*/) {
  static const auto fields =
      Table<BackupRequest>("BackupRequest", Side::Input)
          .field<&BackupRequest::folder>("folder", "A new one, on the controller's machine.",
                                         {.most = 4096, .required = true});
  return fields;
}

const Fields& table(const VerificationView* /*type*/) {
  using T = VerificationView;
  static const auto fields = Table<T>("Verification", Side::Output)
                                 .field<&T::tasks>("tasks", "How many were checked.")
                                 .field<&T::problems>("problems", "The first hundred.");
  return fields;
}

const Fields& table(const Question* /*type*/) {
  using T = Question;
  static const auto fields =
      Table<T>("ActorQuery", Side::Input)
          .field<&T::kind>("kind", "List all actors, or inspect or trace one.")
          .field<&T::actor>("actor", "Such as task/7 or node/n1.", {.most = 1024})
          .field<&T::after>("after", "The `next` of the last answer about this trace.");
  return fields;
}

const Fields& table(const ActorSummary* /*type*/) {
  using T = ActorSummary;
  static const auto fields =
      Table<T>("Actor", Side::Output)
          .field<&T::name>("name", "Its name.")
          .field<&T::node>("node", "Whose agent it belongs to; empty for the controller's.")
          .field<&T::mailbox>("mailbox", "Messages that wait.")
          .field<&T::handled>("handled", "Messages so far.")
          .field<&T::restarts>("restarts", "How often it has crashed.");
  return fields;
}

const Fields& table(const TraceLine* /*type*/) {
  using T = TraceLine;
  static const auto fields = Table<T>("TraceLine", Side::Output)
                                 .field<&T::time>("time", "When it was handled.")
                                 .field<&T::message>("message", "Its type.")
                                 .field<&T::detail>("detail", "Its content, in short.");
  return fields;
}

const Fields& table(const Findings* /*type*/) {
  using T = Findings;
  static const auto fields =
      Table<T>("Findings", Side::Output)
          .field<&T::actors>("actors", "Those asked about.")
          .field<&T::state>("state",
                            "Of the actor; for a list, each node whose agent did not answer, and why.")
          .field<&T::lines>("lines", "Of a trace, which lasts for as long as someone asks.")
          .field<&T::missed>("missed", "Lines that were not fetched in time.")
          .field<&T::next>("next", "For the next question's `after`.");
  return fields;
}

}  // namespace troupe
