#pragma once

#include <kj/string.h>

// Clang rejects capnp/blob.h in C++20 unless these comparisons are declared first.
namespace capnp {

inline bool operator==(const char* left, const kj::StringPtr& right) { return kj::StringPtr(left) == right; }
inline bool operator!=(const char* left, const kj::StringPtr& right) {
  return !(kj::StringPtr(left) == right);
}

}  // namespace capnp
