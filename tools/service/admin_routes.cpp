#include <array>

#include "runtime/views/admin_view.hpp"
#include "runtime/views/queries.hpp"
#include "tools/service/administration.hpp"
#include "tools/service/routes.hpp"

namespace troupe {
namespace {

Answer naming(const std::string& name) { return {.json = Value::of(name)}; }

void post_cordon(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto change = from_value<NodeChange>(call.body);
  cordon_node(service, {call.subject},
              cordon_of(service, change.closed, change.drain, change.deadline.value_or(-1s)),
              answer_with(naming(call.subject), done), call.trail);
}

void delete_node(Service& service, const Call& call, const Reply<Answer>& done) {
  remove_node(service, {call.subject}, from_value<StopQuery>(call.query).force,
              answer_with(naming(call.subject), done), call.trail);
}

void get_actors(Service& service, const Call& call, const Reply<Answer>& done) {
  probe(service, from_value<Question>(call.query), Reply<Findings>([done](const Result<Findings>& found) {
          done(found.map([](const Findings& findings) { return Answer{.json = to_value(findings)}; }));
        }));
}

void post_backup(Service& service, const Call& call, const Reply<Answer>& done) {
  const std::string folder = from_value<BackupRequest>(call.body).folder;
  back_up(service, call.who, folder, answer_with(naming(folder), done), call.trail);
}

void get_verification(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  verify(service, Reply<Verification>([done](const Result<Verification>& found) {
           done(found.map([](const Verification& all) {
             return Answer{.json = to_value(VerificationView{.tasks = all.tasks, .problems = all.problems})};
           }));
         }));
}

constexpr auto all = std::to_array<Route>({
    {.method = "POST",
     .path = "/api/v1/nodes/{name}/cordon",
     .id = "cordonNode",
     .summary = "Closes, drains or opens a node, and answers with its name.",
     .action = Action::Administer,
     .handler = post_cordon,
     .body = schema_of<NodeChange>,
     .largest_body = one_mebibyte,
     .reply = schema_of<std::string>},
    {.method = "DELETE",
     .path = "/api/v1/nodes/{name}",
     .id = "removeNode",
     .summary = "Takes a machine out of the cluster; with force, even if tasks run there.",
     .action = Action::Administer,
     .handler = delete_node,
     .query = schema_of<StopQuery>,
     .reply = schema_of<std::string>},
    {.method = "GET",
     .path = "/api/v1/actors",
     .id = "askActors",
     .summary = "The live actors, or one's state or messages.",
     .action = Action::Administer,
     .handler = get_actors,
     .query = schema_of<Question>,
     .reply = schema_of<Findings>},
    {.method = "POST",
     .path = "/api/v1/backups",
     .id = "takeBackup",
     .summary = "Writes a backup, and answers with its folder.",
     .action = Action::HoldKeys,
     .handler = post_backup,
     .body = schema_of<BackupRequest>,
     .largest_body = one_mebibyte,
     .status = 201,
     .reply = schema_of<std::string>},
    {.method = "GET",
     .path = "/api/v1/verification",
     .id = "verifyStore",
     .summary = "Checks every record against the others.",
     .action = Action::Administer,
     .handler = get_verification,
     .reply = schema_of<VerificationView>},
});

}  // namespace

std::span<const Route> admin_routes() { return all; }

}  // namespace troupe
