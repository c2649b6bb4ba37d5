#include "tools/service/array_log.hpp"

#include "runtime/base/format.hpp"
#include "runtime/views/task_view.hpp"

namespace troupe {
namespace {

class ArrayLog final : public Stream {
 public:
  ArrayLog(const std::vector<TaskState>& members, OpenLog open, bool json)
      : open_(std::move(open)), json_(json) {
    for (const TaskState& member : members) {
      members_.push_back({.id = member.id, .index = member.member.value_or(ArrayPlace{}).index});
    }
  }

  Flow next(std::string& out) override {
    if (place_ == members_.size()) {
      if (json_) out += any_ ? "\n]\n" : "[]\n";
      return Flow::Done;
    }
    if (!current_) current_ = open_(members_[place_].id);
    std::string piece;
    const Flow flow = current_->next(piece);
    if (json_) unwrap(piece, flow == Flow::Done);
    if (!piece.empty()) out += lead() + piece;
    if (!piece.empty()) line_open_ = !piece.ends_with('\n');
    if (flow != Flow::Done) return flow;
    current_.reset();
    begun_ = false;
    ++place_;
    return Flow::More;
  }

 private:
  // Each member's lines are a JSON array of their own.
  void unwrap(std::string& piece, bool last) const {
    if (last) piece.resize(piece.size() - 3);
    if (!begun_ && !piece.empty()) piece.erase(0, 2);
  }

  std::string lead() {
    if (std::exchange(begun_, true)) return "";
    const bool first = !std::exchange(any_, true);
    if (json_) return first ? "[\n" : ",\n";
    return text("{}==> index {}, task {} <==\n", line_open_ ? "\n" : "", members_[place_].index,
                members_[place_].id);
  }

  std::vector<MemberView> members_;
  OpenLog open_;
  bool json_;
  std::size_t place_ = 0;
  std::shared_ptr<Stream> current_;
  bool begun_ = false;
  bool any_ = false;
  bool line_open_ = false;
};

}  // namespace

std::shared_ptr<Stream> array_log(const std::vector<TaskState>& members, OpenLog open, bool json) {
  return std::make_shared<ArrayLog>(members, std::move(open), json);
}

}  // namespace troupe
