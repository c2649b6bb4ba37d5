#include "tools/cli/command_line.hpp"

int main(int argc, char** argv) { return troupe::run_command_line({std::next(argv), std::next(argv, argc)}); }
