#pragma once

#include "runtime/base/result.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/search.hpp"

namespace troupe {

// The settings after the revision, unless they break a limit or a rule.
Result<TaskSettings> revised(const TaskSettings& settings, const std::string& project,
                             const Revision& revision, const std::vector<LabelRule>& rules);

// Each user ends up in the one list that names them last.
Result<> change_members(Project& project, const std::vector<UserName>& leaving,
                        const std::vector<UserName>& members, const std::vector<UserName>& admins);

}  // namespace troupe
