#pragma once

#include "runtime/model/alert.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// An empty URL takes the rule's webhook away. It throws Failure unless the cluster allows the host.
void set_webhook(const Service& service, AlertRule& rule, const std::string& url);

// From a thread of its own. Only Unavailable is worth another try.
void post_notice(const Service& service, const AlertRule& rule, const Notice& notice, const Reply<>& done);

}  // namespace troupe
