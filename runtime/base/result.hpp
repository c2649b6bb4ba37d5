#pragma once

#include <tl/expected.hpp>

#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/base/names.hpp"

namespace troupe {

enum class Fault : std::uint8_t {
  Invalid,  // The input is wrong.
  TooLarge,
  NotFound,
  WrongMethod,
  Unauthenticated,
  Forbidden,
  Conflict,     // Right input at the wrong time.
  Unavailable,  // A retry may work.
  Storage,
  Unreachable,
  TimedOut,
  Internal,
  Busy,  // The caller is past a limit of their own, for now.
};

constexpr auto names(Fault /*tag*/) {
  return name_list("Invalid", "TooLarge", "NotFound", "WrongMethod", "Unauthenticated", "Forbidden",
                   "Conflict", "Unavailable", "Storage", "Unreachable", "TimedOut", "Internal", "Busy");
}

struct Error {
  Fault fault = Fault::Internal;
  std::string message;
  friend bool operator==(const Error&, const Error&) = default;
};

template <class T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> failure(Fault fault, std::string message) {
  return tl::unexpected<Error>{Error{fault, std::move(message)}};
}

inline tl::unexpected<Error> failure(Error error) { return tl::unexpected<Error>{std::move(error)}; }

// An Error on its way out of code that has nothing to do about it, such as a parser or a command.
class Failure : public std::exception {
 public:
  explicit Failure(Error error) : error_(std::move(error)) {}
  Failure(Fault fault, std::string message) : error_{fault, std::move(message)} {}
  [[nodiscard]] const Error& error() const { return error_; }
  [[nodiscard]] const char* what() const noexcept override { return error_.message.c_str(); }

 private:
  Error error_;
};

template <class T>
T must(Result<T> result) {
  if (!result) throw Failure(std::move(result.error()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// The opposite of `must`.
template <class Work, class T = std::invoke_result_t<Work>>
Result<T> guarded(const Work& work) {
  try {
    if constexpr (std::is_void_v<T>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const Failure& thrown) {
    return failure(thrown.error());
  } catch (const std::exception& thrown) {
    return failure(Fault::Internal, thrown.what());
  }
}

}  // namespace troupe
