#pragma once

#include <functional>

#include "runtime/model/run.hpp"

namespace troupe {

// As `as_account`, for work that throws.
void acting_as(const std::optional<Account>& account, const std::function<void()>& work);

// For good. It is safe between fork and exec.
bool become(const Account& account);

// As far as the machine allows. Children inherit them.
void raise_limits();

void unblock_signals();

// Becomes the run's program, in its working folder and with its variables. It returns only if it fails.
Error execute(Launch launch);

}  // namespace troupe
