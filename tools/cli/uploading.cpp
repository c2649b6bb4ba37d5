#include "tools/cli/uploading.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/formats/task_surroundings.hpp"
#include "runtime/uploads/archive.hpp"
#include "runtime/uploads/upload_store.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/progress_bar.hpp"

namespace troupe {

namespace {

std::size_t amount(Bytes bytes) { return static_cast<std::size_t>(bytes.value); }

std::size_t percent(Bytes part, Bytes whole) { return static_cast<std::size_t>(part * 100 / whole); }

Fd pack(const Path& folder) {
  const std::vector<UploadEntry> entries = survey_upload(folder);
  Bytes total;
  for (const UploadEntry& entry : entries) total += entry.size;
  std::error_code none;
  Fd archive = open_file(std::filesystem::temp_directory_path(none), O_TMPFILE | O_RDWR);
  if (!archive) archive = memory_file("upload", "");
  ProgressBar bar(text("Packing {}, {}", counted(entries.size(), "file"), total), 100);
  pack_upload(folder, entries, archive, [&](Bytes done) { bar.show(percent(done, total)); });
  return archive;
}

std::string send_folder(Client& client, const Path& folder) {
  const Fd archive = pack(folder);
  std::string digest = digest_of_file(archive);
  const Bytes size{lseek(archive.get(), 0, SEEK_END)};
  ProgressBar bar(text("Sending {}", size), 100);
  Value reply = client.get("/uploads/" + digest);
  for (Bytes offset; !from_value<UploadView>(reply).complete && offset < size;
       offset += largest_upload_piece) {
    bar.show(percent(offset, size));
    reply = client.post_bytes(text("/uploads/{}?offset={}&size={}", digest, offset.value, size.value),
                              read_at(archive.get(), amount(offset), amount(largest_upload_piece)));
  }
  return digest;
}

}  // namespace

void Uploader::send(Client& client, Value& request) {
  const Value* folder = request.find("upload");
  if (folder == nullptr || folder->text.starts_with(upload_prefix)) return;
  if (!sent_.contains(folder->text)) sent_.emplace(folder->text, send_folder(client, folder->text));
  request.set("upload", Value::of(text("{}{}", upload_prefix, sent_.at(folder->text))));
}

}  // namespace troupe
