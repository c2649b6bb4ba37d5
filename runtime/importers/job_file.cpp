#include "runtime/importers/job_file.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/importers/draft.hpp"
#include "runtime/importers/sbatch.hpp"

namespace troupe {

namespace {

// A template is often no YAML at all until it is filled in, and the parser's complaint would mislead.
void refuse_template(std::string_view content, const std::string& source, Notes& notes) {
  if (content.find("kind:") == std::string_view::npos) return;
  Position position{.source = std::make_shared<const std::string>(source)};
  std::string field;
  for (const std::string& line : split(content, '\n')) {
    ++position.line;
    const std::string_view code = std::string_view(line).substr(0, line.find('#'));
    const auto open = std::min({code.find("{{"), code.find("{%"), code.find(" @")});
    if (const auto colon = code.find(':'); colon <= open && colon != std::string_view::npos)
      field = trim(code.substr(0, colon));
    if (field.starts_with("- ")) field.erase(0, 2);
    if (open != std::string_view::npos)
      notes.check_filled_in(position, field, placeholder_in_value(code.substr(open)));
  }
  std::ignore = notes.conclude();
}

bool is_manifest(const Value& document) {
  return document.kind == Value::Kind::Map && document.find("kind") != nullptr;
}

// What `kubectl get -o yaml` prints is a list of them.
std::vector<Value> unlisted(std::vector<Value> documents) {
  std::vector<Value> all;
  for (Value& document : documents) {
    if (is_manifest(document) && document.find("kind")->text.ends_with("List") &&
        document.find("items") != nullptr) {
      std::ranges::move(document.at("items").items, std::back_inserter(all));
    } else {
      all.push_back(std::move(document));
    }
  }
  return all;
}

JobFile read(std::string_view content, const std::string& source, const Strings& overridden) {
  Notes notes(overridden);
  if (const auto script = as_batch_script(content, source)) {
    Value document = import_sbatch(*script, source, notes);
    return {.documents = {std::move(document)}, .warnings = notes.conclude()};
  }
  auto parsed = parse_documents(content, source);
  if (!parsed) refuse_template(content, source, notes);
  std::vector<Value> documents = must(std::move(parsed));
  if (std::ranges::none_of(documents, is_manifest)) return {.documents = std::move(documents)};
  std::vector<Value> tasks = import_manifests(unlisted(std::move(documents)), notes);
  return {.documents = std::move(tasks), .warnings = notes.conclude()};
}

}  // namespace

Result<JobFile> read_job_file(std::string_view content, const std::string& source,
                              const Strings& overridden) {
  return guarded([&] { return read(content, source, overridden); });
}

}  // namespace troupe
