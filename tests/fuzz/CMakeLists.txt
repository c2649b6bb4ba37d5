file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(fuzzers)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE formats codec monitoring uploads)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  file(COPY ${seeds} DESTINATION ${PROJECT_BINARY_DIR}/corpus/${name} PATTERN *.capnp.txt EXCLUDE)
endforeach()

target_link_libraries(fuzz-api_body PRIVATE views)
target_link_libraries(fuzz-task_file PRIVATE importers)

# A message's seed is in Cap'n Proto's text, in a file named TYPE.WHAT.capnp.txt.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/corpus/node_message)
file(GLOB messages CONFIGURE_DEPENDS seeds/node_message/*.capnp.txt)
foreach(message IN LISTS messages)
  get_filename_component(type ${message} NAME_WE)
  get_filename_component(name ${message} NAME_WLE)
  execute_process(
    COMMAND ${CAPNP} encode ${PROJECT_SOURCE_DIR}/schemas/node.capnp ${type}
    INPUT_FILE ${message}
    OUTPUT_FILE ${PROJECT_BINARY_DIR}/corpus/node_message/${name}
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()

foreach(target schemas codec)
  target_compile_options(${target} PRIVATE -include ${PROJECT_SOURCE_DIR}/tools/lint/capnp_for_clang.hpp)
endforeach()
