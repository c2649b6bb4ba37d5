#include "runtime/formats/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"

namespace troupe {
namespace {

// libyaml's characters are unsigned.
std::string from_yaml(const yaml_char_t* characters, std::size_t length) {
  return {reinterpret_cast<const char*>(characters), length};
}
std::string anchor_name(const yaml_char_t* name) {
  return name == nullptr ? "" : reinterpret_cast<const char*>(name);
}
const yaml_char_t* for_yaml(std::string_view content) {
  return reinterpret_cast<const yaml_char_t*>(std::to_address(content.begin()));
}

// Applies `<<`: the map's own keys win, then those of the earlier source.
void merge_keys(Value& value) {
  for (Value& item : value.items) merge_keys(item);
  const Value* merge = value.find("<<");
  if (merge == nullptr) return;
  const Position position = merge->position;
  std::vector<Value> sources = merge->kind == Value::Kind::List ? merge->items : std::vector{*merge};
  value.erase("<<");
  std::set<std::string> keys;
  for (const Value& item : value.items) keys.insert(item.key);
  for (Value& source : sources) {
    if (source.kind != Value::Kind::Map) position.refuse("<< takes a mapping, such as *anchor");
    for (Value& item : source.items) {
      if (keys.insert(item.key).second) value.items.push_back(std::move(item));
    }
  }
}

class Parser {
 public:
  Parser(std::string_view content, const std::string& source)
      : content_(content), source_(std::make_shared<const std::string>(source)) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, for_yaml(content), content.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<Value> run() {
    while (event_.type != YAML_STREAM_END_EVENT) {
      yaml_event_delete(&event_);
      if (yaml_parser_parse(&parser_, &event_) == 0) refuse();
      handle();
    }
    return builder_.take_documents();
  }

 private:
  [[nodiscard]] Position at(std::size_t line) const {
    return {.source = source_, .line = static_cast<std::uint32_t>(line + 1)};
  }

  void handle() {
    const Position position = at(event_.start_mark.line);
    switch (event_.type) {
      case YAML_SCALAR_EVENT: scalar(position); break;
      case YAML_ALIAS_EVENT: alias(position); break;
      case YAML_SEQUENCE_START_EVENT:
        builder_.open(Value::Kind::List, position);
        open_anchors_.push_back(anchor_name(event_.data.sequence_start.anchor));
        break;
      case YAML_MAPPING_START_EVENT:
        builder_.open(Value::Kind::Map, position);
        open_anchors_.push_back(anchor_name(event_.data.mapping_start.anchor));
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        remember(open_anchors_.back(), builder_.close());
        open_anchors_.pop_back();
        break;
      default: break;
    }
  }

  void scalar(const Position& position) {
    const auto& scalar = event_.data.scalar;
    Value value{
        .kind = Value::Kind::Text, .text = from_yaml(scalar.value, scalar.length), .position = position};
    const bool null =
        value.text.empty() || value.text == "~" || (value.text.size() == 4 && lower(value.text) == "null");
    if (null && scalar.plain_implicit != 0) value.kind = Value::Kind::Null;
    // In `command: ! test -e x`, YAML would take the ! for a tag and drop it.
    if (const std::string tag = anchor_name(scalar.tag); tag.starts_with('!')) {
      position.refuse(text("{} is read as a YAML tag; put the value in quotes", in_quotes(tag)));
    }
    remember(anchor_name(scalar.anchor), value);
    place(std::move(value));
  }

  void alias(const Position& position) {
    const std::string name = anchor_name(event_.data.alias.anchor);
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      position.refuse(text("no anchor &{} comes before this alias; put text that starts with * in quotes",
                           printable(name)));
    }
    Value copy = anchor->second;
    copy.position = position;
    place(std::move(copy));
  }

  void place(Value value) {
    if (!builder_.expects_key()) {
      builder_.add(std::move(value));
      return;
    }
    if (!value.is_scalar()) value.position.refuse("a key must be plain text");
    builder_.charge(value, value.position);
    builder_.key(std::move(value.text), value.position);
  }

  void remember(const std::string& anchor, const Value& value) {
    if (anchor.empty()) return;
    builder_.charge(value, value.position);
    anchors_[anchor] = value;
  }

  [[noreturn]] void refuse() const {
    const std::string problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      at(std::ranges::count(content_.substr(0, parser_.problem_offset), '\n'))
          .refuse("not a text file in UTF-8 (" + problem +
                  "); save it as UTF-8, and write control characters as escapes in double quotes");
    }
    const Strings lines = split(content_, '\n');
    const std::size_t line = parser_.problem_mark.line;
    if (line < lines.size() && lines[line].find('\t') < lines[line].find_first_not_of(" \t-")) {
      at(line).refuse("a tab indents this line, which YAML does not allow; indent with spaces");
    }
    std::string message = "not valid YAML: " + problem;
    if (parser_.context != nullptr) {
      message += text(" {} that starts on line {}", parser_.context, parser_.context_mark.line + 1);
    }
    const bool colon = problem.starts_with("mapping values");
    at(line).refuse(message + (colon ? "; check the indentation, and put a value that holds \": \" in quotes"
                                     : "; check the indentation, quotes and brackets"));
  }

  std::string_view content_;
  std::shared_ptr<const std::string> source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  ValueBuilder builder_{{}};
  Strings open_anchors_;
  std::map<std::string, Value> anchors_;
};

std::vector<Value> parse_yaml(std::string_view content, const std::string& source) {
  std::vector<Value> documents = Parser(content, source).run();
  std::erase_if(documents, [](const Value& document) { return document.is_null(); });
  for (Value& document : documents) merge_keys(document);
  return documents;
}

// libyaml refuses a tab even at the start of a line that holds nothing, or only a comment.
std::string without_idle_tabs(std::string_view content) {
  Strings lines = split(content, '\n');
  for (std::string& line : lines) {
    const std::size_t first = std::min(line.find_first_not_of(" \t\r"), line.size());
    const bool idle = first == line.size() || line[first] == '#';
    if (idle && line.find('\t') < first) line.erase(0, first);
  }
  return join(lines, "\n");
}

// What copying from a web page or a chat leaves in a file, if that is why it cannot be parsed.
std::optional<Error> pasting_trouble(std::string_view content, const std::string& source) {
  std::size_t number = 0;
  for (const std::string& line : split(content, '\n')) {
    ++number;
    const std::size_t hard_space = line.find("\u00A0");
    const char* problem = nullptr;
    if (line.starts_with("```")) {
      problem = "this line is a Markdown fence; remove it and the one that closes it";
    }
    if (hard_space != std::string::npos &&
        (hard_space <= line.find_first_not_of(" -") || line[hard_space - 1] == ':')) {
      problem = "this line has a non-breaking space where a plain one belongs; type its spaces again";
    }
    if (problem != nullptr) {
      return Error{Fault::Invalid, text("{}:{}: {}", printable(source), number, problem)};
    }
  }
  return std::nullopt;
}

int add_node(yaml_document_t& document, const Value& value) {
  if (value.is_scalar()) {
    const std::string content = value.is_null() ? "null" : value.text;
    const bool looks_null =
        value.kind == Value::Kind::Text && (content.empty() || content == "~" || lower(content) == "null");
    const auto style =
        content.find('\n') == std::string::npos ? YAML_ANY_SCALAR_STYLE : YAML_LITERAL_SCALAR_STYLE;
    return yaml_document_add_scalar(&document, nullptr, for_yaml(content), static_cast<int>(content.size()),
                                    looks_null ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : style);
  }
  if (value.kind == Value::Kind::List) {
    const bool flat = std::ranges::all_of(value.items, [](const Value& item) {
      return item.is_scalar() && item.text.find('\n') == std::string::npos;
    });
    const int list = yaml_document_add_sequence(&document, nullptr,
                                                flat ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (const Value& item : value.items) {
      yaml_document_append_sequence_item(&document, list, add_node(document, item));
    }
    return list;
  }
  const int map = yaml_document_add_mapping(&document, nullptr, YAML_BLOCK_MAPPING_STYLE);
  for (const Value& item : value.items) {
    const int key = add_node(document, Value::of(item.key));
    yaml_document_append_mapping_pair(&document, map, key, add_node(document, item));
  }
  return map;
}

}  // namespace

Result<std::vector<Value>> parse_documents(std::string_view content, const std::string& source) {
  if (const std::size_t limit = DocumentLimits{}.bytes; content.size() > limit) {
    return failure(Fault::Invalid,
                   text("{}:1: the file is over the limit of {}; keep data in files of its own",
                        printable(source), Bytes{static_cast<std::int64_t>(limit)}));
  }
  // JSON is nearly a subset of YAML, but may indent with tabs and escape characters as surrogate pairs.
  const auto json = parse_json(content, source);
  if (json) return json->is_null() ? std::vector<Value>{} : std::vector{*json};
  auto documents = guarded([&] { return parse_yaml(content, source); });
  if (!documents && content.find('\t') != std::string_view::npos) {
    documents = guarded([&] { return parse_yaml(without_idle_tabs(content), source); });
  }
  const bool mapping = documents && (documents->empty() || !documents->front().is_scalar());
  if (const auto trouble = mapping ? std::nullopt : pasting_trouble(content, source)) {
    return failure(*trouble);
  }
  if (!documents && lower(source).ends_with(".json")) return failure(json.error());
  return documents;
}

std::string to_yaml(const Value& value) {
  yaml_document_t document;
  yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1);
  add_node(document, value);
  std::string out;
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  const auto append = [](void* target, unsigned char* buffer, std::size_t size) {
    *static_cast<std::string*>(target) += from_yaml(buffer, size);
    return 1;
  };
  yaml_emitter_set_output(&emitter, append, &out);
  yaml_emitter_dump(&emitter, &document);  // It also frees the document.
  yaml_emitter_delete(&emitter);
  return out;
}

}  // namespace troupe
