find_program(CAPNP capnp REQUIRED)

file(GLOB schemas CONFIGURE_DEPENDS *.capnp)
set(generated)
foreach(schema IN LISTS schemas)
  get_filename_component(name ${schema} NAME)
  list(APPEND generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.c++ ${CMAKE_CURRENT_BINARY_DIR}/${name}.h)
endforeach()

add_custom_command(
  OUTPUT ${generated}
  COMMAND ${CAPNP} compile --src-prefix=${CMAKE_CURRENT_SOURCE_DIR} -oc++:${CMAKE_CURRENT_BINARY_DIR} ${schemas}
  DEPENDS ${schemas}
  VERBATIM)

add_library(schemas STATIC ${generated})
target_include_directories(schemas SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(schemas PUBLIC ext::rpc)
