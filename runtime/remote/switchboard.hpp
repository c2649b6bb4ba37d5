#pragma once

#include "runtime/remote/uplink.hpp"

namespace troupe {

// The links of many agents, each with a connection of its own, on one thread. They carry frames alone.
class Switchboard : public Pinned {
 public:
  Switchboard();
  ~Switchboard() override;

  // Any thread may call it, and the link.
  Link& add(UplinkOptions options);
  // Nothing in the options is called after this.
  void close();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
