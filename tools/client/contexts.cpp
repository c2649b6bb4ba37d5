#include "tools/client/contexts.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/forms.hpp"
#include "runtime/formats/json.hpp"

namespace troupe {
namespace {

Value value_of(const Context& context) {
  const Endpoint& endpoint = context.endpoint;
  Value saved = Value::map({{"name", Value::of(context.name)},
                            {"region", to_value(context.region)},
                            {"cluster", to_value(context.cluster)},
                            {"user", to_value(context.user)},
                            {"server", Value::of(endpoint.server)},
                            {"token", Value::of(endpoint.token)}});
  if (endpoint.authority) saved.set("authority", Value::of(to_pem({.chain = {*endpoint.authority}})));
  return saved;
}

[[noreturn]] void refuse_damaged(const Path& file) {
  throw Failure(Fault::Invalid, file.string() + " is damaged; delete it, and run `troupe login` again");
}

Context context_in(Value saved, const Home& home, const Path& file) {
  if (saved.kind != Value::Kind::Map || saved.at("server").text.empty()) refuse_damaged(file);
  // A login of the first release has no name.
  Context context{
      .name = if_any(saved.at("name").text).value_or("default"),
      .region = if_any(saved.at("region").text),
      .cluster = if_any(saved.at("cluster").text),
      .endpoint = {.home = home, .server = saved.at("server").text, .token = saved.at("token").text}};
  if (!saved.at("user").text.empty()) context.user = {saved.at("user").text};
  if (const std::string pem = saved.at("authority").text; !pem.empty())
    context.endpoint.authority = from_pem(pem, file).chain.at(0);
  return context;
}

std::optional<Value> read_saved(const Path& file) {
  const auto content = read_file(file, DocumentLimits{}.bytes);
  if (!content) return std::nullopt;
  auto saved = parse_json(*content, file);
  if (!saved) refuse_damaged(file);
  return std::move(*saved);
}

void write_saved(const Path& file, const Value& saved) {
  must(replace_file(file, to_json(saved, JsonStyle::Indented) + "\n"));
}

// Two logins at once must not lose one.
void change_contexts(const Home& home, const std::function<void(std::vector<Context>&)>& change) {
  must(make_folder(home.root));
  const Fd lock = open_file(home.contexts().replace_extension(".lock"), O_RDWR | O_CREAT);
  flock(lock.get(), LOCK_EX);
  std::vector<Context> all = saved_contexts(home);
  change(all);
  Value list = Value::list();
  for (const Context& context : all) list.items.push_back(value_of(context));
  write_saved(home.contexts(), list);
}

std::string free_name(const Context& context, const std::vector<Context>& all) {
  const auto same = std::ranges::find_if(all, [&](const Context& other) {
    return other.endpoint.server == context.endpoint.server &&
           other.user.value_or(UserName{}) == context.user;
  });
  if (same != all.end()) return same->name;
  const std::string stem =
      (context.region ? *context.region + "/" : "") + context.cluster.value_or("default");
  std::string name = stem;
  for (int number = 2; name == local_context || std::ranges::count(all, name, &Context::name) != 0; ++number)
    name = text("{}-{}", stem, number);
  return name;
}

}  // namespace

std::optional<Context> current_context(const Home& home) {
  const auto saved = read_saved(home.login());
  return saved ? std::optional(context_in(*saved, home, home.login())) : std::nullopt;
}

std::vector<Context> saved_contexts(const Home& home) {
  std::vector<Context> all;
  const Value saved = read_saved(home.contexts()).value_or(Value::list());
  if (saved.kind != Value::Kind::List) refuse_damaged(home.contexts());
  all.reserve(saved.items.size());
  for (const Value& each : saved.items) all.push_back(context_in(each, home, home.contexts()));
  // If it is damaged, a new login or a logout replaces it.
  if (auto current = guarded([&] { return current_context(home); }).value_or(std::nullopt);
      current && std::ranges::count(all, current->name, &Context::name) == 0) {
    all.push_back(std::move(*current));
  }
  std::ranges::sort(all, {}, &Context::name);
  return all;
}

Context find_context(const Home& home, const std::string& name) {
  if (name == local_context) return {.name = name, .endpoint = Endpoint::at_home({.home = home})};
  std::vector<Context> fitting;
  Strings all{local_context};
  Strings meant;
  for (Context& context : saved_contexts(home)) {
    if (context.name == name) return context;
    all.push_back(context.name);
    if (context.region != name && context.cluster != name) continue;
    meant.push_back(context.name);
    fitting.push_back(std::move(context));
  }
  if (fitting.size() == 1) return fitting.front();
  throw Failure(Fault::Invalid,
                fitting.empty() ? text("there is no context {}; there are {}, and `troupe login` adds one",
                                       in_quotes(name), abridged(all, 10))
                                : text("{} could be {}; give the context's whole name", in_quotes(name),
                                       join(meant, " or ")));
}

Context save_context(const Home& home, Context context) {
  change_contexts(home, [&](std::vector<Context>& all) {
    if (context.name.empty()) context.name = free_name(context, all);
    std::erase_if(all, [&](const Context& other) { return other.name == context.name; });
    all.push_back(context);
    write_saved(home.login(), value_of(context));
  });
  return context;
}

void use_context(const Home& home, const Context& context) {
  // Writing the list keeps a login that only the other file had.
  change_contexts(home, [](const std::vector<Context>& /*as they are*/) {});
  context.name == local_context ? void(std::filesystem::remove(home.login()))
                                : write_saved(home.login(), value_of(context));
}

void forget_context(const Home& home, const std::string& name) {
  change_contexts(home, [&](std::vector<Context>& all) {
    std::erase_if(all, [&](const Context& each) { return each.name == name; });
    const auto current = guarded([&] { return current_context(home); }).value_or(std::nullopt);
    if (!current || current->name == name) std::filesystem::remove(home.login());
  });
}

}  // namespace troupe
