#include "persistence/records/catalog.hpp"
#include "persistence/records/keys.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/tls/vault.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_secrets = 256;

std::string label_of(const Secret& secret) { return keys::secret(secret.owner, secret.name); }

Secret named(const Snapshot& snapshot, const UserName& owner, const std::string& name) {
  if (auto secret = read_secret(snapshot, owner, name)) return std::move(*secret);
  throw Failure(Fault::NotFound,
                text("{} has no secret {}; add it with `troupe secret add`", owner, in_quotes(name)));
}

std::string value_of(Vault& vault, const Secret& secret) {
  auto value = guarded([&] { return vault.open(secret.sealed, label_of(secret)); });
  if (!value) value.error().message.insert(0, text("secret {} cannot be read: ", secret.name));
  return must(std::move(value));
}

void change(Secret& secret, const SecretUpdate& update, Vault& vault) {
  if (update.registry) {
    secret.registry = lower(trim(*update.registry));
    if (!secret.registry.empty() &&
        parse_image(secret.registry + "/any").value_or(ImageName{}).registry() != secret.registry) {
      throw Failure(
          Fault::Invalid,
          "registry: write its host alone, with a port if it has one, such as registry.example.com");
    }
  }
  const std::string value = update.value ? *update.value : value_of(vault, secret);
  if (value.size() < 4) {
    throw Failure(
        Fault::Invalid,
        "a secret has at least 4 bytes, or masking it would ruin the log; use --env for a plain value");
  }
  if (!secret.registry.empty() && value.find(':') == std::string::npos) {
    throw Failure(Fault::Invalid, "a secret for a registry is USER:PASSWORD");
  }
  secret.sealed = vault.seal(value, label_of(secret));
}

}  // namespace

void list_secrets(Service& service, const Call& call, const Reply<Answer>& done) {
  Value views = Value::list();
  for (const Secret& secret : read_secrets(*service.store->snapshot(), call.who.user))
    views.items.push_back(to_value(view_of(secret)));
  done(Answer{.json = std::move(views)});
}

void get_secret(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = to_value(view_of(named(*service.store->snapshot(), call.who.user, call.subject)))});
}

void post_secret(Service& service, const Call& call, const Reply<Answer>& done) {
  auto request = from_value<SecretRequest>(call.body);
  request.value = request.value.value_or("");
  const Time now = service.clock->now();
  Secret secret{.owner = call.who.user, .name = request.name, .created_at = now, .updated_at = now};
  change(secret, request, *service.vault);
  const auto decide = [secret](const Snapshot& snapshot, Value& answer) {
    if (read_secret(snapshot, secret.owner, secret.name)) {
      throw Failure(
          Fault::Conflict,
          text("you already have a secret {0}; change it with `troupe secret edit {0}`", secret.name));
    }
    if (read_secrets(snapshot, secret.owner).size() >= most_secrets) {
      throw Failure(Fault::Conflict, text("you are at the limit of {} secrets; delete one", most_secrets));
    }
    answer = to_value(view_of(secret));
    return Batch{write_secret(secret)};
  };
  amend(service, call, decide, done);
}

void edit_secret(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [update = from_value<SecretUpdate>(call.body), owner = call.who.user,
                       name = call.subject, vault = service.vault,
                       now = service.clock->now()](const Snapshot& snapshot, Value& answer) {
    Secret secret = named(snapshot, owner, name);
    change(secret, update, *vault);
    secret.updated_at = now;
    answer = to_value(view_of(secret));
    return Batch{write_secret(secret)};
  };
  amend(service, call, decide, done);
}

void delete_secret(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [owner = call.who.user, name = call.subject](const Snapshot& snapshot, Value& answer) {
    answer = to_value(view_of(named(snapshot, owner, name)));
    return Batch{{.key = keys::secret(owner, name)}};
  };
  amend(service, call, decide, done);
}

Supplies supplies_for(const Service& service, const Snapshot& snapshot, const TaskState& state,
                      const TaskPlan& plan) {
  Supplies supplies;
  for (const std::string& name : plan.surroundings.secrets)
    supplies.secrets[name] = value_of(*service.vault, named(snapshot, state.owner, name));
  if (const auto image = parse_image(plan.surroundings.image);
      image && image->kind == ImageName::Kind::Registry) {
    std::vector<Secret> logins = read_secrets(snapshot, state.owner);
    std::erase_if(logins, [&](const Secret& secret) { return secret.registry != image->registry(); });
    if (!logins.empty())
      supplies.registry_login = value_of(*service.vault, std::ranges::max(logins, {}, &Secret::updated_at));
  }
  if (needs_gang_key(plan.type))
    supplies.gang_key = service.vault->derive(text("{} {} {}", state.id, state.attempt, state.created_at));
  return supplies;
}

}  // namespace troupe
