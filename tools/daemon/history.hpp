#pragma once

#include "tools/home/home.hpp"

namespace troupe {

// Gives a new home so many finished tasks of 50 users, for measuring. It throws Failure.
void invent_history(const Home& home, std::uint64_t tasks);

}  // namespace troupe
