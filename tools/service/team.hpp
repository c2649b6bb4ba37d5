#pragma once

#include "tools/service/service.hpp"

namespace troupe {

// projects.cpp
void list_projects(Service& service, const Call& call, const Reply<Answer>& done);
void get_project(Service& service, const Call& call, const Reply<Answer>& done);
void post_project(Service& service, const Call& call, const Reply<Answer>& done);
void edit_project(Service& service, const Call& call, const Reply<Answer>& done);
void delete_project(Service& service, const Call& call, const Reply<Answer>& done);

// label_rules.cpp
void list_label_rules(Service& service, const Call& call, const Reply<Answer>& done);
void post_label_rule(Service& service, const Call& call, const Reply<Answer>& done);
void delete_label_rule(Service& service, const Call& call, const Reply<Answer>& done);

// tokens.cpp
void get_tokens(Service& service, const Call& call, const Reply<Answer>& done);
void post_token(Service& service, const Call& call, const Reply<Answer>& done);
void post_join_token(Service& service, const Call& call, const Reply<Answer>& done);
void delete_token(Service& service, const Call& call, const Reply<Answer>& done);

}  // namespace troupe
