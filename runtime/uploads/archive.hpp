#pragma once

#include <functional>

#include "runtime/uploads/survey.hpp"

namespace troupe {

// An upload is a tar archive, which may be compressed with gzip. All of these throw Failure.

// Equal content gives equal bytes, whenever and by whom it was written. `progress` gets the bytes read so
// far.
void pack_upload(const Path& folder, const std::vector<UploadEntry>& entries, const Fd& out,
                 const std::function<void(Bytes)>& progress);

// It follows no link, so nothing is written outside the folder.
void unpack_upload(const Fd& archive, const Path& folder);

// SHA-256, in hexadecimal.
std::string digest_of_file(const Fd& file);

}  // namespace troupe
