#include "runtime/importers/field.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

using Advice = std::pair<std::string_view, std::string_view>;

constexpr std::array<Advice, 14> advice{{
    {"namespace", "use --project"},
    {"imagePullSecrets", "add a login with `troupe secret add NAME --registry HOST`"},
    {"securityContext", "a replica runs as its owner, with no privileges"},
    {"ports", "replicas use their node's network"},
    {"tolerations", "choose nodes with --pool"},
    {"affinity", "choose nodes with --pool, --gpu-model or --network-group"},
    {"ttlSecondsAfterFinished", "a finished task holds no resources, and is kept until `troupe rm`"},
    {"readinessProbe", "see `health_check` of task files"},
    {"livenessProbe", "see --hang-timeout"},
    {"serviceAccountName", "there is no Kubernetes API"},
    {"metadata", "a replica has no labels or annotations"},
    {"claims", "ask for GPUs with --gpus"},
    {"dependsOn", "all replicas start together"},
    {"podFailurePolicy", "see `fail_fast` of task files"},
}};

bool is_blank(const Value& value) {
  return value.is_scalar() ? value.is_null() : std::ranges::all_of(value.items, is_blank);
}

}  // namespace

Field Field::child(const Value* value, const std::string& step) const {
  Field field = *this;
  field.value_ = value;
  field.path_ += path_.empty() || step.starts_with('[') ? step : "." + step;
  if (value == nullptr) return field;
  field.position_ = value->position;
  reading_->seen.emplace(value, false);
  return field;
}

bool Field::is(Value::Kind kind) const {
  if (!*this) return false;
  if (value_->kind == kind || (kind == Value::Kind::Text && value_->is_scalar())) return true;
  if (value_->is_scalar() &&
      !reading_->notes.check_filled_in(position_, path_, placeholder_in_value(value_->text)))
    return false;
  if (kind == Value::Kind::Text) fault("expected a single value; put text in quotes");
  if (kind != Value::Kind::Text) {
    fault(kind == Value::Kind::Map ? "expected `key: value` pairs; check the indentation"
                                   : "expected a list");
  }
  return false;
}

Field Field::operator[](std::string_view key) const {
  return child(is(Value::Kind::Map) ? value_->find(key) : nullptr, std::string(key));
}

std::vector<Field> Field::list() const {
  std::vector<Field> all;
  for (std::size_t place = 0; is(Value::Kind::List) && place < value_->items.size(); ++place) {
    all.push_back(child(&value_->items[place], text("[{}]", place)));
  }
  return all;
}

std::vector<Field> Field::entries() const {
  std::vector<Field> all;
  if (!is(Value::Kind::Map)) return all;
  for (const Value& item : value_->items) {
    if (!item.is_null()) all.push_back(child(&item, item.key));
  }
  return all;
}

const Value* Field::take() const {
  if (*this) reading_->seen[value_] = true;
  return *this ? value_ : nullptr;
}

std::string Field::raw() const { return is(Value::Kind::Text) ? value_->text : ""; }

std::string Field::word(std::string_view key) const {
  const std::string written = raw();
  const auto placeholder = placeholder_in_value(written);
  if (placeholder && reading_->notes.is_overridden(key)) return "";
  return reading_->notes.check_filled_in(position_, path_, placeholder) ? std::string(trim(written)) : "";
}

std::string Field::code() const {
  std::string written = raw();
  reading_->notes.check_filled_in(position_, path_, placeholder_in_code(written));
  return written;
}

bool Field::accept(const std::function<void()>& read) const {
  const auto done = guarded(read);
  if (!done) fault(done.error().message.substr(position_.describe().size() + 2));
  return done.has_value();
}

void Field::warn(std::string_view what) const {
  if (take() != nullptr) reading_->notes.warn(position_, path_, what);
}

void Field::fault(std::string_view what) const {
  take();
  reading_->notes.fault(position_, path_, what);
}

void Field::warn_of_the_unread() const {
  if (!*this || reading_->seen[value_]) return;
  for (std::size_t place = 0; place < value_->items.size(); ++place) {
    const Value& item = value_->items[place];
    const bool seen = reading_->seen.contains(&item);
    const Field field = child(&item, value_->kind == Value::Kind::List ? text("[{}]", place) : item.key);
    const auto* known = std::ranges::find(advice, item.key, &Advice::first);
    if (seen) field.warn_of_the_unread();
    if (!seen && !is_blank(item))
      field.warn(known == advice.end() ? "ignored" : text("ignored: {}", known->second));
  }
}

}  // namespace troupe
