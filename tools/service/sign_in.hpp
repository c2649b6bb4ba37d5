#pragma once

#include "tools/service/service.hpp"

namespace troupe {

// The console's cookie holds a token.
std::string token_in_cookie(const std::string& cookie);

void get_visitor(Service& service, const Call& call, const Reply<Answer>& done);
void sign_in(Service& service, const Call& call, const Reply<Answer>& done);
void sign_out(Service& service, const Call& call, const Reply<Answer>& done);
void post_sign_in_link(Service& service, const Call& call, const Reply<Answer>& done);

}  // namespace troupe
