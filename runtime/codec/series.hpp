#pragma once

#include "runtime/codec/mapping.hpp"
#include "schemas/series.capnp.h"

namespace troupe::mapping {

void put(schema::Usage::Builder out, const Usage& usage);
Usage get(schema::Usage::Reader in);

}  // namespace troupe::mapping
