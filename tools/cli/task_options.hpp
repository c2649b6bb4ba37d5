#pragma once

#include "runtime/formats/task_file.hpp"
#include "tools/cli/command.hpp"

// What `submit` and `run` share.
namespace troupe {

std::vector<Option> task_options();

void apply_options(Value& document, const Arguments& arguments);

// task_input.cpp

TaskFile read_here(const Value& document);

// The file's documents with the options laid over them, each checked and resolved.
std::vector<TaskFile> read_tasks(const Arguments& arguments);

void print_dry_run(const std::vector<TaskFile>& tasks, bool json);

// The requests with this process's environment.
std::vector<Value> requests_of(std::vector<TaskFile> tasks);

// Those in the answer to a submission.
void print_warnings(const Value& task);

std::optional<std::string> idempotency_key(const Arguments& arguments);

}  // namespace troupe
