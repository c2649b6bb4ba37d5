#include "runtime/link/local_link.hpp"

namespace troupe {

void LocalLink::End::send(std::string message) {
  std::unique_lock lock(other_->mutex_);
  const auto receive = other_->receive_;
  lock.unlock();
  if (receive) receive(std::move(message));
}

void LocalLink::End::listen(std::function<void(std::string)> receive) {
  const std::scoped_lock lock(mutex_);
  receive_ = std::move(receive);
}

}  // namespace troupe
