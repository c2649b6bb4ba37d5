#include "runtime/views/alert_view.hpp"

namespace troupe {
namespace {

template <class T>
Table<T> with_settings(std::string_view name) {
  return Table<T>(name, Side::Input)
      .template field<&T::task>("task", "Only this task.", {.least = 1})
      .template field<&T::project>("project", "Only tasks in this project.", {.check = check_identifier})
      .template field<&T::pool>("pool", "Only tasks or nodes in this pool.", {.check = check_identifier})
      .template field<&T::all>("all", "Every task that one may see, and not only one's own.")
      .template field<&T::status>("status", "On status: which. By default, those of a task that has ended.",
                                  {.most = 16})
      .template field<&T::metric>("metric", "On metric: which.")
      .template field<&T::above>("above", "A threshold, such as 90, 16Gi or 30m.", {.most = 64})
      .template field<&T::below>("below", "The same.", {.most = 64})
      .template field<&T::nan>("nan", "In place of a threshold: NaN or infinite.")
      .template field<&T::duration>("for", "How long a wait or a breach must last.")
      .template field<&T::webhook>("webhook", "A URL to post to, which is never shown again; empty for none.",
                                   {.most = 2048})
      .template field<&T::format>("format", "Of those posts.");
}

}  // namespace

const Fields& table(const AlertUpdate* /*type*/) {
  static const auto fields = with_settings<AlertUpdate>("AlertUpdate");
  return fields;
}

const Fields& table(const AlertRequest* /*type*/) {
  static const auto fields = with_settings<AlertRequest>("AlertRequest")
                                 .field<&AlertRequest::name>("name", "One of the caller's own.",
                                                             {.check = check_identifier, .required = true})
                                 .field<&AlertRequest::on>("on", "What it fires on.", {.required = true});
  return fields;
}

const Fields& table(const AlertView* /*type*/) {
  using T = AlertView;
  static const auto fields =
      Table<T>("Alert", Side::Output)
          .field<&T::name>("name", "Its name.")
          .field<&T::on>("on", "What it fires on.")
          .field<&T::condition>("condition", "The same, in words.")
          .field<&T::task>("task", "Null for any.")
          .field<&T::project>("project", "Null for any.")
          .field<&T::pool>("pool", "Null for any.")
          .field<&T::all>("all", "Whether it covers others' tasks.")
          .field<&T::status>("status", "On status: which.")
          .field<&T::metric>("metric", "On metric: which.")
          .field<&T::above>("above", "Its threshold.")
          .field<&T::below>("below", "The same.")
          .field<&T::nan>("nan", "Whether it fires on NaN or infinity.")
          .field<&T::duration>("for", "Seconds for which a wait or a breach must last.")
          .field<&T::webhook_host>("webhook_host", "All that is shown of its URL.")
          .field<&T::format>("format", "Of its posts.")
          .field<&T::created_at>("created_at", "When it was made.")
          .field<&T::firing>("firing", "For how many tasks or nodes, now.");
  return fields;
}

const Fields& table(const NoticeQuery* /*type*/) {
  using T = NoticeQuery;
  static const auto fields =
      Table<T>("AlertEventQuery", Side::Input)
          .field<&T::alert>("alert", "Only of the alert of this name.")
          .field<&T::task>("task", "Only about this task.")
          .field<&T::limit>("limit", "At most this many.", {.least = 1, .most = 1000})
          .field<&T::cursor>("cursor", "The Next-Cursor header of the page before.", {.most = 1024});
  return fields;
}

const Fields& table(const NoticeStreamQuery* /*type*/) {
  using T = NoticeStreamQuery;
  static const auto fields =
      Table<T>("AlertStreamQuery", Side::Input)
          .field<&T::alert>("alert", "Only of the alert of this name.")
          .field<&T::task>("task", "Only about this task.")
          .field<&T::after>("after", "Begin after the event of this id, and not with the next to come.");
  return fields;
}

const Fields& table(const Notice* /*type*/) {
  using T = Notice;
  static const auto fields = Table<T>("AlertEvent", Side::Output)
                                 .field<&T::id>("id", "A post that is repeated has the same.")
                                 .field<&T::time>("time", "When.")
                                 .field<&T::owner>("owner", "Whose alert it is.")
                                 .field<&T::alert>("alert", "Its name.")
                                 .field<&T::trigger>("on", "What it fires on.")
                                 .field<&T::firing>("firing", "Else it has cleared.")
                                 .field<&T::task>("task", "What it is about,")
                                 .field<&T::node>("node", "or this.")
                                 .field<&T::message>("message", "In words.")
                                 .field<&T::delivery>("delivery", "To its webhook.")
                                 .field<&T::problem>("problem", "Why the last try failed.");
  return fields;
}

}  // namespace troupe
