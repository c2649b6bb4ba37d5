#pragma once

#include "runtime/formats/task_file.hpp"

namespace troupe {

// The keys of a task file that say what a replica gets besides its command. It throws Failure. Paths in
// the request come back as the cluster must be given them.
Surroundings read_surroundings(TaskRequest& request, const Value& document, const SubmitContext& context);
// The same for what single roles and init steps have. The plan's roles are still in the order of the request.
void read_variations(TaskPlan& plan, TaskRequest& request, const Value& document,
                     const SubmitContext& context);

// In an image or an upload, the submitter's folders mean nothing, and a relative path stays so.
std::string resolve_folder(const std::string& written, const TaskRequest& request,
                           const SubmitContext& context);

// Absolute, with `~` replaced.
std::string resolve_path(const std::string& written, const SubmitContext& context);

[[noreturn]] void refuse_at(const Value& document, std::string_view key, std::string_view problem);

// What `upload` holds once the folder has been sent.
inline constexpr std::string_view upload_prefix = "sha256:";

MetricsPage read_page(const MetricsPageRequest& given, const TaskRequest& request, const Value& document);

}  // namespace troupe
