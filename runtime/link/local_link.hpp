#pragma once

#include "runtime/link/receiver.hpp"
#include "runtime/ports/link.hpp"

namespace troupe {

// Both ends of a link within one process. A message that comes before anyone listens is lost.
class LocalLink {
 public:
  Link& node_end() { return node_; }
  Link& agent_end() { return agent_; }

 private:
  class End final : public Link {
   public:
    explicit End(End* other) : other_(other) {}
    void send(std::string message) override;
    void listen(std::function<void(std::string)> receive) override;

   private:
    End* other_;
    Receiver receiver_;
  };

  End node_{&agent_};
  End agent_{&node_};
};

}  // namespace troupe
