#include <array>

#include "runtime/views/sign_in_view.hpp"
#include "tools/service/routes.hpp"
#include "tools/service/sign_in.hpp"

namespace troupe {
namespace {

constexpr auto all = std::to_array<Route>({
    {.method = "GET",
     .path = "/api/v1/sign-in",
     .id = "getVisitor",
     .summary = "Who the caller is, and the clusters that the console offers them.",
     .action = Action::ReadCluster,
     .handler = get_visitor,
     .reply = schema_of<VisitorView>},
    {.method = "POST",
     .path = "/api/v1/sign-in",
     .id = "signIn",
     .summary = "Sets the console's cookie, for a link's code or a token.",
     .handler = sign_in,
     .body = schema_of<SignInRequest>,
     .largest_body = Bytes{4096},
     .reply = schema_of<VisitorView>},
    {.method = "DELETE",
     .path = "/api/v1/sign-in",
     .id = "signOut",
     .summary = "Clears the cookie, and revokes the token that a link made for it.",
     .action = Action::ReadCluster,
     .handler = sign_out,
     .reply = schema_of<VisitorView>},
    {.method = "POST",
     .path = "/api/v1/sign-in-links",
     .id = "addSignInLink",
     .summary = "Makes a link that signs the caller in to the console once.",
     .action = Action::KeepTokens,
     .handler = post_sign_in_link,
     .status = 201,
     .reply = schema_of<SignInLink>},
});

}  // namespace

std::span<const Route> sign_in_routes() { return all; }

}  // namespace troupe
