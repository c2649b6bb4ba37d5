#include "persistence/records/alerts.hpp"
#include "persistence/records/keys.hpp"
#include "runtime/views/alert_view.hpp"
#include "tools/service/cursors.hpp"
#include "tools/service/monitoring.hpp"

namespace troupe {
namespace {

template <class Query>
bool is_wanted(const Notice& notice, const UserName& user, const Query& query) {
  return notice.owner == user && query.alert.value_or(notice.alert) == notice.alert &&
         (!query.task || query.task == notice.task);
}

class NoticeStream final : public Stream {
 public:
  NoticeStream(Service& service, const Call& call)
      : watch_(service, TaskId{}, call.wake),
        user_(call.who.user),
        query_(from_value<NoticeStreamQuery>(call.query)),
        last_(query_.after.value_or(last_notice(*service.store->snapshot()))) {}

  Flow next(std::string& out) override {
    if (!snapshot_) snapshot_ = watch_.fresh_snapshot();
    if (!snapshot_) return Flow::Wait;
    int room = 1000;
    scan_notices(*snapshot_, last_, false, [&](const Notice& notice) {
      last_ = notice.id;
      if (is_wanted(notice, user_, query_)) out += server_event(to_value(notice));
      return --room > 0;
    });
    if (room > 0) snapshot_.reset();
    return Flow::More;
  }

 private:
  TaskWatch watch_;
  UserName user_;
  NoticeStreamQuery query_;
  NoticeId last_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace

void list_notices(Service& service, const Call& call, const Reply<Answer>& done) {
  reckon(service, done,
         [query = from_value<NoticeQuery>(call.query), user = call.who.user](const Snapshot& snapshot) {
           const std::string order = "alert-events";
           NoticeId mark{query.cursor ? keys::last_number(read_cursor(order, *query.cursor, 8))
                                      : last_notice(snapshot).value + 1};
           Answer answer{.json = Value::list()};
           scan_notices(snapshot, mark, true, [&](const Notice& notice) {
             if (!is_wanted(notice, user, query)) return true;
             if (answer.json.items.size() == query.limit) {
               answer.next_cursor = write_cursor(order, keys::number(mark.value));
               return false;
             }
             mark = notice.id;
             answer.json.items.push_back(to_value(notice));
             return true;
           });
           return answer;
         });
}

void follow_notices(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.stream = std::make_shared<NoticeStream>(service, call)});
}

}  // namespace troupe
