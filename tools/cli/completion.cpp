#include <algorithm>

#include "tools/cli/output.hpp"
#include "tools/cli/usage.hpp"

// Each script walks the typed words down to a level of the command table, and offers what that level takes.

namespace troupe {

namespace {

struct Level {
  std::string path;             // "", "admin" or "admin drain"
  Named<std::string> commands;  // With their summaries.
  std::vector<Option> options;
  Strings words;       // That its operand may be.
  bool files = false;  // Whether its operand is a path.
};

bool names_path(std::string_view placeholder) {
  constexpr auto paths = name_list("FILE", "DIR", "CSV", "PATH");
  return std::ranges::count(paths, placeholder) != 0;
}

std::vector<Level> all_levels() {
  std::vector<Option> common = common_options();
  common.push_back({"--help", nullptr, "Explain it, with an example"});
  std::vector<Level> levels{{.options = common}};
  levels.front().options.push_back({"--version", nullptr, "Print the version"});
  for (const CliCommand& command : all_commands()) {
    const Strings words = split(command.name, ' ');
    const std::string group = words.size() > 1 ? words.front() : "";
    if (std::ranges::count(levels, group, &Level::path) == 0) {
      levels.front().commands.emplace_back(group, group_summary(group));
      levels.push_back({.path = group, .options = common});
    }
    std::ranges::find(levels, group, &Level::path)->commands.emplace_back(words.back(), command.summary);
    Level& level = levels.emplace_back(Level{.path = command.name, .options = shown_options(command)});
    level.options.insert(level.options.end(), common.begin(), common.end());
    for (const Operand& operand : operands_of(command)) {
      level.files = level.files || names_path(operand.name);
      if (operand.name.find('|') != std::string::npos) level.words = split(operand.name, '|');
    }
  }
  return levels;
}

// For all three shells.
std::string quoted_word(std::string_view content) {
  return "'" + join(split(content, '\''), R"('\'')") + "'";
}

// Sets the variables that the scripts for bash and zsh read. zsh shows what follows a colon.
std::string assignments(const Level& level, bool explained) {
  const auto entry = [&](const std::string& name, const std::string& help) {
    return explained ? quoted_word(name + ":" + help) : name;
  };
  Strings commands;
  for (const auto& [name, summary] : level.commands) commands.push_back(entry(name, summary));
  Strings options;
  Strings valued;
  Strings paths;
  for (const Option& option : level.options) {
    for (const std::string& name : split(option.names, ',')) {
      options.push_back(entry(name, option.help));
      if (option.value != nullptr) valued.push_back(name);
      if (option.value != nullptr && names_path(option.value)) paths.push_back(name);
    }
  }
  return text("subs=({}) flags=({}) valued=' {} ' paths=' {} ' choices=({}) files={}", join(commands, " "),
              join(options, " "), join(valued, " "), join(paths, " "), join(level.words, " "),
              level.files ? "yes" : "");
}

std::string level_function(bool explained) {
  std::string out = "_troupe_level() {\n  case $1 in\n";
  for (const Level& level : all_levels()) {
    out += text("    '{}') {} ;;\n", level.path, assignments(level, explained));
  }
  return out + "    *) return 1 ;;\n  esac\n}\n";
}

constexpr const char* bash_driver = R"(
_troupe() {
  local level='' option='' word valued paths files
  local -a subs flags choices
  local current=${COMP_WORDS[COMP_CWORD]}
  _troupe_level ''
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $option ]]; then
      [[ $word == = ]] || option=''
    elif [[ $word == -- ]]; then
      compopt -o default 2>/dev/null
      return 0
    elif [[ $valued == *" $word "* ]]; then
      option=$word
    elif ((${#subs[@]})) && _troupe_level "${level:+$level }$word"; then
      level=${level:+$level }$word
    fi
  done
  COMPREPLY=()
  if [[ $option ]]; then
    [[ $paths != *" $option "* ]] || compopt -o default 2>/dev/null
  elif [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${flags[*]}" -- "$current")
  elif [[ $files ]]; then
    compopt -o default 2>/dev/null
  else
    mapfile -t COMPREPLY < <(compgen -W "${subs[*]} ${choices[*]}" -- "$current")
  fi
  return 0
}
complete -F _troupe troupe
)";

constexpr const char* zsh_driver = R"(
_troupe() {
  local level='' option='' word valued paths files
  local -a subs flags choices
  _troupe_level ''
  for word in "${(@)words[2,CURRENT-1]}"; do
    if [[ -n $option ]]; then
      option=''
    elif [[ $word == -- ]]; then
      _default
      return
    elif [[ $valued == *" $word "* ]]; then
      option=$word
    elif ((${#subs})) && _troupe_level "${level:+$level }$word"; then
      level=${level:+$level }$word
    fi
  done
  if [[ -z $option && $PREFIX == --*=* ]]; then
    option=${PREFIX%%=*}
    compset -P 1 '*='
  fi
  if [[ -n $option ]]; then
    [[ $paths == *" $option "* ]] && _files
  elif [[ $PREFIX == -* ]]; then
    _describe option flags
  elif [[ -n $files ]]; then
    _files
  elif ((${#subs})); then
    _describe command subs
  else
    compadd -a choices
  fi
}

if [[ ${funcstack[1]} == _troupe ]]; then
  _troupe "$@"
else
  compdef _troupe troupe
fi
)";

constexpr const char* fish_driver = R"(
function __troupe_at --argument-names wanted
    set -l level
    set -l before
    for word in (commandline --tokenize --cut-at-cursor --current-process)[2..]
        if test "$word" = --
            set level --
            break
        end
        if not contains -- "$before" $__troupe_valued
            contains -- (string join ' ' -- $level $word) $__troupe_levels; and set --append level $word
        end
        set before $word
    end
    test "$level" = "$wanted"
end

complete -c troupe -f
complete -c troupe -n '__troupe_at --' -F
)";

std::string fish_option(const Option& option) {
  std::string out;
  for (const std::string& name : split(option.names, ',')) {
    out += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
  }
  if (option.value != nullptr) out += names_path(option.value) ? " -rF" : " -x";
  return out + " -d " + quoted_word(option.help);
}

std::string fish_script() {
  Strings paths;
  std::string rules;
  for (const Level& level : all_levels()) {
    paths.push_back(quoted_word(level.path));
    const std::string start = text(R"(complete -c troupe -n '__troupe_at "{}"')", level.path);
    for (const auto& [name, summary] : level.commands) {
      rules += text("{} -a {} -d {}\n", start, name, quoted_word(summary));
    }
    for (const Option& option : level.options) rules += start + fish_option(option) + "\n";
    if (!level.words.empty()) rules += text("{} -a '{}'\n", start, join(level.words, " "));
    if (level.files) rules += start + " -F\n";
  }
  // Only these can come before a command's name.
  Strings valued;
  for (const Option& option : common_options()) {
    if (option.value != nullptr) valued.emplace_back(option.names);
  }
  return text("set -g __troupe_levels {}\nset -g -- __troupe_valued {}\n{}{}", join(paths, " "),
              join(valued, " "), fish_driver, rules);
}

std::string script_for(std::string_view shell) {
  if (shell == "bash") return level_function(false) + bash_driver;
  return shell == "zsh" ? "#compdef troupe\n\n" + level_function(true) + zsh_driver : fish_script();
}

}  // namespace

CliCommand completion_command() {
  static constexpr Option shell{"bash|zsh|fish", nullptr, "The shell"};
  return {.name = "completion",
          .summary = "Print a script that completes commands and options in a shell",
          .operands = Operands::One,
          .operand = shell,
          .example = "troupe completion fish > ~/.config/fish/completions/troupe.fish",
          .run = [](const Arguments& arguments) {
            const std::string script = script_for(chosen_word(shell, arguments));
            arguments.json() ? print_json(Value::of(script)) : print(script);
            return 0;
          }};
}

}  // namespace troupe
