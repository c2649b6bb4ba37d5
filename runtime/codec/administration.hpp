#pragma once

#include "runtime/codec/mapping.hpp"
#include "runtime/model/probe.hpp"
#include "schemas/admin.capnp.h"

// What the RPC interfaces carry. Only their adapters include this.
namespace troupe::mapping {

void put(schema::Token::Builder out, const Token& token);
Token get(schema::Token::Reader in);
void put(schema::Refusal::Builder out, const Error& error);
Error get(schema::Refusal::Reader in);
void put(schema::Question::Builder out, const Question& question);
Question get(schema::Question::Reader in);
void put(schema::Findings::Builder out, const Findings& findings);
Findings get(schema::Findings::Reader in);

}  // namespace troupe::mapping
