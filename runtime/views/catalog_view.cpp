#include "runtime/views/catalog_view.hpp"

namespace troupe {

namespace {

template <class T>
Table<T> with_folder(Table<T> table) {
  table.template field<&T::your_access>("your_access", "The most that the caller may mount it with.")
      .template field<&T::access>("access", "By user; * is everyone.")
      .template field<&T::projects>("projects", "By project.")
      .template field<&T::quota>("quota", "Bytes.")
      .template field<&T::used>("used", "Bytes; null in a list, and where the controller cannot see it.");
  return table;
}

template <class T>
Table<T> with_secret(Table<T> table) {
  table
      .template field<&T::value>("value", "At least 4 bytes. No reply ever has it.", {.most = longest_secret})
      .template field<&T::registry>("registry", "A host, if the value is USER:PASSWORD for the images there.",
                                    {.most = 253});
  return table;
}

}  // namespace

const Fields& table(const FolderView* /*type*/) {
  static const auto fields = with_folder(
      Table<FolderView>("Directory", Side::Output).field<&FolderView::path>("path", "Within the volume."));
  return fields;
}

const Fields& table(const VolumeView* /*type*/) {
  using T = VolumeView;
  static const auto fields = with_folder(
      Table<T>("Volume", Side::Output)
          .field<&T::name>("name", "Its name.")
          .field<&T::path>("path", "On the nodes.")
          .field<&T::from_file>("from_file", "The cluster file has it, and only that can change it.")
          .field<&T::capacity>("capacity", "Bytes, of its file system; null when `used` is.")
          .field<&T::free>("free", "Bytes, of its file system.")
          .field<&T::measured_at>("measured_at", "When those were measured.")
          .field<&T::directories>("directories",
                                  "Those that the caller may use; for an administrator, all."));
  return fields;
}

const Fields& table(const AssetRequest* /*type*/) {
  using T = AssetRequest;
  static const auto fields =
      Table<T>("VersionRequest", Side::Input)
          .field<&T::name>("name", "Of the dataset or model, which is created if need be.",
                           {.check = check_identifier, .required = true})
          .field<&T::version>("version", "By default the next number.", {.check = check_identifier})
          .field<&T::volume>("volume", "Where its files are.", {.check = check_identifier})
          .field<&T::subpath>("subpath", "Their folder within that.", {.most = 4096, .check = check_subpath})
          .field<&T::path>("path", "In place of those two: their folder on the nodes.",
                           {.most = 4096, .check = check_absolute_path})
          .field<&T::description>("description", "Of all its versions.", {.most = 4096});
  return fields;
}

const Fields& table(const AssetUpdate* /*type*/) {
  static const auto fields =
      Table<AssetUpdate>("AssetUpdate", Side::Input)
          .field<&AssetUpdate::description>("description", "The new one.", {.most = 4096, .required = true});
  return fields;
}

const Fields& table(const ModelRegistration* /*type*/) {
  using T = ModelRegistration;
  static const auto fields =
      Table<T>("ModelRegistration", Side::Input)
          .field<&T::name>("name", "Of the model, which is created if need be.",
                           {.check = check_identifier, .required = true})
          .field<&T::version>("version", "By default the next number.", {.check = check_identifier})
          .field<&T::path>("path", "Its folder as the task saw it; by default the task's output.",
                           {.most = 4096, .check = check_filled})
          .field<&T::description>("description", "Of all its versions.", {.most = 4096});
  return fields;
}

const Fields& table(const FileSum* /*type*/) {
  static const auto fields = Table<FileSum>("File", Side::Output)
                                 .field<&FileSum::path>("path", "Within the model's folder.")
                                 .field<&FileSum::size>("size", "Bytes.")
                                 .field<&FileSum::sha256>("sha256", "In hexadecimal.");
  return fields;
}

const Fields& table(const Lineage* /*type*/) {
  using T = Lineage;
  static const auto fields =
      Table<T>("Lineage", Side::Output)
          .field<&T::task>("task", "The task that made it, which may have been deleted since.")
          .field<&T::image>("image", "As it was written; empty for none.")
          .field<&T::image_digest>("image_digest", "What that stood for.")
          .field<&T::upload>("upload", "The SHA-256 of the task's upload; empty for none.")
          .field<&T::command>("command", "What the task ran.")
          .field<&T::inputs>("inputs", "The datasets and models that it mounted, with their versions.")
          .field<&T::checksum>("checksum", "Of all files; empty if the controller could not see them.")
          .field<&T::files>("files", "The first 256, by path.");
  return fields;
}

const Fields& table(const AssetVersion* /*type*/) {
  using T = AssetVersion;
  static const auto fields =
      Table<T>("Version", Side::Output)
          .field<&T::version>("version", "Its name.")
          .field<&T::volume>("volume", "Where its files are.")
          .field<&T::folder>("subpath", "Their folder within that.")
          .field<&T::by>("added_by", "Who added it.")
          .field<&T::created_at>("created_at", "When.")
          .field<&T::lineage>("lineage", "Of a model that was registered from a task.", {.sparse = true});
  return fields;
}

const Fields& table(const AssetView* /*type*/) {
  using T = AssetView;
  static const auto fields =
      Table<T>("Asset", Side::Output)
          .field<&T::name>("name", "Of the dataset or model.")
          .field<&T::owner>("owner", "Who may add and delete versions.")
          .field<&T::description>("description", "Its owner's words.")
          .field<&T::versions>("versions", "Those that the caller may read, oldest first.");
  return fields;
}

const Fields& table(const SecretUpdate* /*type*/) {
  static const auto fields = with_secret(Table<SecretUpdate>("SecretUpdate", Side::Input));
  return fields;
}

const Fields& table(const SecretRequest* /*type*/) {
  static const auto fields =
      with_secret(Table<SecretRequest>("SecretRequest", Side::Input)
                      .field<&SecretRequest::name>("name", "That of its variable.",
                                                   {.check = check_secret_name, .required = true}));
  return fields;
}

const Fields& table(const SecretView* /*type*/) {
  using T = SecretView;
  static const auto fields = Table<T>("Secret", Side::Output)
                                 .field<&T::name>("name", "That of its variable.")
                                 .field<&T::registry>("registry", "The host whose images it opens.")
                                 .field<&T::created_at>("created_at", "When it was added.")
                                 .field<&T::updated_at>("updated_at", "When it was last changed.");
  return fields;
}

const Fields& table(const UploadQuery* /*type*/) {
  static const auto fields = Table<UploadQuery>("UploadQuery", Side::Input)
                                 .field<&UploadQuery::offset>("offset", "Where this piece begins.")
                                 .field<&UploadQuery::size>("size", "Of the whole archive, in bytes.",
                                                            {.least = 1, .required = true});
  return fields;
}

const Fields& table(const UploadView* /*type*/) {
  static const auto fields =
      Table<UploadView>("Upload", Side::Output)
          .field<&UploadView::complete>(
              "complete", "The controller has all of it, and keeps it for an hour without a task.");
  return fields;
}

SecretView view_of(const Secret& secret) {
  return {.name = secret.name,
          .registry = if_any(secret.registry),
          .created_at = secret.created_at,
          .updated_at = secret.updated_at};
}

}  // namespace troupe
