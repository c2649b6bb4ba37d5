#include <termios.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"
#include "tools/home/home.hpp"

namespace troupe {

namespace {

std::string path_of(const std::string& name) { return "/secrets/" + path_part(name); }

// Keys that would send a signal are read as letters, so that the terminal is always put back.
std::string ask_unseen(const std::string& name) {
  termios modes{};
  tcgetattr(STDIN_FILENO, &modes);
  const Lifetime restored = on_drop([modes] {
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes);
    write_bytes(STDERR_FILENO, "\n");
  });
  modes.c_lflag &= ~static_cast<tcflag_t>(ECHO | ISIG);
  const auto interrupt = static_cast<char>(modes.c_cc[VEOL] = modes.c_cc[VINTR]);
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes);
  write_bytes(STDERR_FILENO, text("Value of {} (not shown): ", name));
  std::string line(4096, '\0');
  line.resize(static_cast<std::size_t>(std::max<ssize_t>(read(STDIN_FILENO, line.data(), line.size()), 0)));
  if (line.ends_with(interrupt)) throw Failure(Fault::Conflict, "interrupted; nothing was stored");
  return line;
}

// Never from the command line, which other users can see.
std::string read_value(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  std::string value;
  if (arguments.has("--from-env")) {
    value = environment_variable(name.c_str());
  } else if (const auto file = arguments.get<std::string>("--from-file");
             file || !is_terminal(STDIN_FILENO)) {
    value = read_input(file.value_or("-"), longest_secret);
  } else {
    value = ask_unseen(name);
  }
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  value.erase(value.find_last_not_of("\r\n") + 1);
  if (value.empty()) {
    throw Failure(Fault::Invalid,
                  text("{} has no value; give it on stdin, or with --from-file or --from-env", name));
  }
  if (std::ssize(value) > longest_secret) {
    throw Failure(Fault::Invalid, "the value is over the limit of 64Ki; keep it in a file on a volume");
  }
  if (!is_utf8(value) || value.find('\0') != std::string::npos) {
    throw Failure(Fault::Invalid, "the value is not UTF-8 text; save it so, or encode it with base64");
  }
  return value;
}

int print_secret(const Arguments& arguments, const Value& reply) {
  const auto secret = from_value<SecretView>(reply);
  arguments.json()
      ? print_json(reply)
      : print(render_fields(
            {{"Secret", secret.name},
             {"Registry", secret.registry.value_or("")},
             {"Added", local_time(secret.created_at)},
             {"Changed", secret.updated_at == secret.created_at ? "" : local_time(secret.updated_at)}},
            Style::of_stdout()));
  return 0;
}

int store(const Arguments& arguments, bool fresh) {
  const std::string& name = arguments.operands.front();
  must(check_secret_name(name));
  Value request = arguments.document({"registry"});
  request.set("value", Value::of(read_value(arguments)));
  if (fresh) request.set("name", Value::of(name));
  return print_secret(arguments,
                      Client(arguments.endpoint()).post(fresh ? "/secrets" : path_of(name), request));
}

int ls(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get("/secrets");
  std::vector<Strings> rows;
  for (const SecretView& secret : from_value<std::vector<SecretView>>(reply))
    rows.push_back({secret.name, or_unknown(secret.registry), local_time(secret.updated_at)});
  print_listing(arguments, reply, {{.title = "NAME"}, {.title = "REGISTRY"}, {.title = "CHANGED"}},
                std::move(rows), "You have no secret. `troupe secret add --help` shows how to add one.");
  return 0;
}

}  // namespace

std::vector<CliCommand> secret_commands() {
  const Option name{"NAME", nullptr, "That of its variable"};
  const std::vector<Option> sources{
      {"--from-file", "FILE", "Read the value there (default: stdin, or a prompt)"},
      {"--from-env", nullptr, "Or take it from the variable of that name"},
      {"--registry", "HOST", "It is USER:PASSWORD, for your images there"}};
  return {{.name = "secret ls",
           .summary = "List your secrets, without their values",
           .example = "troupe secret ls",
           .run = ls},
          {.name = "secret show",
           .summary = "Show one, without its value",
           .operands = Operands::One,
           .operand = name,
           .example = "troupe secret show WANDB_API_KEY",
           .run =
               [](const Arguments& arguments) {
                 return print_secret(arguments,
                                     Client(arguments.endpoint()).get(path_of(arguments.operands.front())));
               }},
          {.name = "secret add",
           .summary = "Store a secret for your tasks",
           .operands = Operands::One,
           .operand = name,
           .options = sources,
           .example = "troupe secret add WANDB_API_KEY --from-env\ntroupe secret add TEAM_IMAGES --registry "
                      "registry.example.com",
           .run = [](const Arguments& arguments) { return store(arguments, true); }},
          {.name = "secret edit",
           .summary = "Give it a new value",
           .operands = Operands::One,
           .operand = name,
           .options = sources,
           .example = "troupe secret edit WANDB_API_KEY --from-file key.txt",
           .run = [](const Arguments& arguments) { return store(arguments, false); }},
          {.name = "secret rm",
           .summary = "Delete secrets",
           .operands = Operands::Several,
           .operand = name,
           .example = "troupe secret rm WANDB_API_KEY",
           .run = [](const Arguments& arguments) {
             return remove_each(arguments, "/secrets/", "Secret", "is deleted");
           }}};
}

}  // namespace troupe
