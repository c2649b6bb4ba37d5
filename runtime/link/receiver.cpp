#include "runtime/link/receiver.hpp"

namespace troupe {

void Receiver::set(std::function<void(std::string)> receive) {
  const std::scoped_lock lock(mutex_);
  receive_ = std::move(receive);
}

void Receiver::hand(std::string frame) {
  std::unique_lock lock(mutex_);
  const auto receive = receive_;
  lock.unlock();
  if (receive) receive(std::move(frame));
}

}  // namespace troupe
