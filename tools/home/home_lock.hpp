#pragma once

#include "tools/home/home.hpp"

namespace troupe {

// Makes this process the only daemon of the home, until the descriptor is closed. Conflict if there is
// another. A daemon that is `passing` ends by itself, so others wait longer for it.
Result<Fd> lock_home(const Home& home, bool passing);

// No other daemon starts until the result is closed.
Fd await_unlocked(const Home& home);

}  // namespace troupe
