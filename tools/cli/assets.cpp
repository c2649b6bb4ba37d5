#include "runtime/base/format.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"

namespace troupe {

namespace {

// Datasets and models differ only in their words.
struct Words {
  const char* noun;
  const char* path;
  std::array<const char*, 5> names;  // Of ls, show, add, edit and rm, as are the examples.
  std::array<const char*, 5> examples;
};

constexpr Words datasets{"Dataset",
                         "/datasets",
                         {"dataset ls", "dataset show", "dataset add", "dataset edit", "dataset rm"},
                         {"troupe dataset ls", "troupe dataset show c4",
                          "troupe dataset add c4 --volume data --subpath c4/2026-11",
                          "troupe dataset edit c4 --description 'English only'", "troupe dataset rm c4:1"}};
constexpr Words models{
    "Model",
    "/models",
    {"model ls", "model show", "model add", "model edit", "model rm"},
    {"troupe model ls", "troupe model show base", "troupe model add base --path /mnt/ckpt/base/final",
     "troupe model edit base --description '7B, before tuning'", "troupe model rm base:1"}};

std::string place_of(const AssetVersion& version) { return joined_path(version.volume, version.folder); }

std::string render_lineage(const AssetVersion& version, const Style& style) {
  if (!version.lineage) return "";
  const Lineage& lineage = *version.lineage;
  return "\n" +
         render_fields(
             {{"Version", text("{}, from task {}", version.version, lineage.task)},
              {"Command", lineage.command},
              {"Image", lineage.image.empty() ? "" : text("{} ({})", lineage.image, lineage.image_digest)},
              {"Upload", lineage.upload},
              {"Inputs", join(lineage.inputs, ", ")},
              {"Checksum",
               lineage.checksum.empty() ? "none: the controller cannot see the files" : lineage.checksum}},
             style);
}

int print_asset(const Words& words, const Arguments& arguments, const Value& reply) {
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  const auto asset = from_value<AssetView>(reply);
  std::vector<Strings> rows;
  rows.reserve(asset.versions.size());
  for (const AssetVersion& each : asset.versions)
    rows.push_back({each.version, place_of(each), each.by.value, local_time(each.created_at)});
  const Style style = Style::of_stdout();
  print(render_fields(
            {{words.noun, asset.name}, {"Owner", asset.owner.value}, {"Description", asset.description}},
            style) +
        "\n" +
        render_table({{.title = "VERSION"},
                      {.title = "FILES", .elastic = true},
                      {.title = "ADDED BY", .dispensable = 1},
                      {.title = "ADDED"}},
                     std::move(rows), style) +
        (asset.versions.empty() ? "" : render_lineage(asset.versions.back(), style)));
  return 0;
}

int ls(const Words& words, const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get(words.path);
  std::vector<Strings> rows;
  for (const AssetView& asset : from_value<std::vector<AssetView>>(reply)) {
    rows.push_back({asset.name, asset.versions.back().version, place_of(asset.versions.back()),
                    asset.owner.value, asset.description});
  }
  print_listing(arguments, reply,
                {{.title = "NAME"},
                 {.title = "LATEST"},
                 {.title = "FILES", .elastic = true},
                 {.title = "OWNER", .dispensable = 1},
                 {.title = "DESCRIPTION", .dispensable = 2, .elastic = true}},
                std::move(rows),
                text("There is none for you. `troupe {} --help` shows how to make one.", words.names[2]));
  return 0;
}

std::string path_of(const Words& words, const Arguments& arguments) {
  return text("{}/{}", words.path, path_part(arguments.operands.front()));
}

int show(const Words& words, const Arguments& arguments) {
  return print_asset(words, arguments, Client(arguments.endpoint()).get(path_of(words, arguments)));
}

// From NAME or NAME:VERSION.
Value named(Value request, const std::string& given) {
  const auto colon = given.find(':');
  request.set("name", option_value("NAME", given.substr(0, colon)));
  if (colon != std::string::npos) request.set("version", option_value("NAME", given.substr(colon + 1)));
  return request;
}

int register_model(const Arguments& arguments) {
  const auto request = from_value<ModelRegistration>(
      named(arguments.document({"path", "description"}), arguments.operands.back()));
  Client client(arguments.endpoint());
  client.be_patient();
  return print_asset(models, arguments,
                     client.post(task_path(arguments.operands.front()) + "/model", to_value(request)));
}

int add(const Words& words, const Arguments& arguments) {
  Value request = named(arguments.document({"volume", "subpath", "description"}), arguments.operands.front());
  if (const auto path = arguments.get<std::string>("--path", {.check = check_filled}))
    request.set("path", Value::of(std::filesystem::absolute(*path).string()));
  return print_asset(
      words, arguments,
      Client(arguments.endpoint()).post(words.path, to_value(from_value<AssetRequest>(request))));
}

int edit(const Words& words, const Arguments& arguments) {
  if (!arguments.has("--description"))
    throw Failure(Fault::Invalid, "only the --description can be changed; other files are another version");
  return print_asset(
      words, arguments,
      Client(arguments.endpoint()).post(path_of(words, arguments), arguments.document({"description"})));
}

int rm(const Words& words, const Arguments& arguments) {
  return remove_each(arguments, text("{}/", words.path), words.noun, "is forgotten; its files stay");
}

template <const Words& words, int (*run)(const Words&, const Arguments&)>
int with(const Arguments& arguments) {
  return run(words, arguments);
}

template <const Words& words>
std::vector<CliCommand> commands_of() {
  const Option name{"NAME", nullptr, "Its name, or NAME:VERSION"};
  const Option description{"--description", "TEXT", "What it is"};
  const auto& [noun, path, names, examples] = words;
  return {{.name = names[0],
           .summary = "List those that you may read",
           .example = examples[0],
           .run = with<words, ls>},
          {.name = names[1],
           .summary = "Show one, with its versions",
           .operands = Operands::One,
           .operand = name,
           .example = examples[1],
           .run = with<words, show>},
          {.name = names[2],
           .summary = "Name a folder of a volume as its next version",
           .operands = Operands::One,
           .operand = name,
           .options = {{"--volume", "V", "The volume that has its files"},
                       {"--subpath", "DIR", "Their folder there"},
                       {"--path", "DIR", "Or that folder's path on the nodes"},
                       description},
           .example = examples[2],
           .run = with<words, add>},
          {.name = names[3],
           .summary = "Change its description",
           .operands = Operands::One,
           .operand = name,
           .options = {description},
           .example = examples[3],
           .run = with<words, edit>},
          {.name = names[4],
           .summary = "Forget it, or one version; the files stay",
           .operands = Operands::Several,
           .operand = name,
           .example = examples[4],
           .run = with<words, rm>}};
}

}  // namespace

std::vector<CliCommand> dataset_commands() { return commands_of<datasets>(); }

std::vector<CliCommand> model_commands() { return commands_of<models>(); }

CliCommand register_command() {
  return {.name = "model register",
          .summary = "Record a succeeded task's output, with its lineage and checksums",
          .operands = Operands::TaskAndOne,
          .operand = {"NAME", nullptr, "The model's name, or NAME:VERSION"},
          .options = {{"--path", "DIR", "Its folder as the task saw it, or within its output"},
                      {"--description", "TEXT", "What it is"}},
          .example = "troupe model register 7 base --path final",
          .run = register_model};
}

}  // namespace troupe
