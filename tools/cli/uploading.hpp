#pragma once

#include <map>

#include "tools/client/client.hpp"

namespace troupe {

// Sends the folders that requests name, each once, and only if the controller lacks that content.
class Uploader {
 public:
  // Puts the digest in place of the request's folder.
  void send(Client& client, Value& request);

 private:
  std::map<std::string, std::string> sent_;
};

}  // namespace troupe
