#pragma once

#include <map>

#include "runtime/base/result.hpp"
#include "runtime/base/text.hpp"
#include "runtime/formats/value.hpp"

namespace troupe {

// A file of the Container Device Interface, as far as a container that runc starts needs it.

struct CdiMount {
  std::string host_path;
  std::string path;
  std::string type;
  Strings options;
};

struct CdiHook {
  std::string stage;
  std::string path;
  Strings args;
  Strings env;
};

// A device node is a mount too.
struct ContainerEdits {
  Strings env;
  std::vector<CdiMount> mounts;
  std::vector<CdiHook> hooks;
  std::vector<std::uint32_t> groups;

  void add(const ContainerEdits& more);
};

struct CdiFile {
  std::string kind;
  ContainerEdits common;  // For a container that has any of its devices.
  std::map<std::string, ContainerEdits> devices;
};

Result<CdiFile> read_cdi(std::string_view content, const std::string& source);

}  // namespace troupe
