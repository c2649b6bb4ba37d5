#pragma once

#include "tools/service/routes.hpp"

namespace troupe {

// For a route with `page_by`. It takes `limit` and `cursor` out of the query, and returns a reply that passes
// on that page of the whole list. It throws Failure.
Reply<Answer> paging(const Route& route, Value& query, const Reply<Answer>& done);

}  // namespace troupe
