#pragma once

#include "runtime/codec/mapping.hpp"
#include "runtime/model/catalog.hpp"
#include "schemas/catalog.capnp.h"

namespace troupe::mapping {

void put(schema::Volume::Builder out, const Volume& volume);
Volume get(schema::Volume::Reader in);

}  // namespace troupe::mapping
