#pragma once

#include "tools/client/endpoint.hpp"

// The clusters that a user has logged in to. Every failure is thrown as Failure.
namespace troupe {

// That of the home's own controller, or of the machine's service. It is never saved.
inline constexpr const char* local_context = "local";

struct Context {
  std::string name;
  std::optional<std::string> region;
  std::optional<std::string> cluster;
  std::optional<UserName> user;
  Endpoint endpoint;
};

// None stands for the local one.
std::optional<Context> current_context(const Home& home);
std::vector<Context> saved_contexts(const Home& home);
// By its name, or by its region or its cluster if only one has that.
Context find_context(const Home& home, const std::string& name);

// Without a name, it is named after its region and cluster. It becomes the current one.
Context save_context(const Home& home, Context context);
void use_context(const Home& home, const Context& context);
void forget_context(const Home& home, const std::string& name);

}  // namespace troupe
