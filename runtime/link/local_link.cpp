#include "runtime/link/local_link.hpp"

namespace troupe {

void LocalLink::End::send(std::string message) { other_->receiver_.hand(std::move(message)); }

void LocalLink::End::listen(std::function<void(std::string)> receive) { receiver_.set(std::move(receive)); }

}  // namespace troupe
