# layer(NAME FOLDER [USES layers...] [HIDES layers...] [PUBLIC libraries...] [PRIVATE libraries...])
#
# Makes the sources of one folder a library. Its files may include only its own headers, those of the
# layers it names, and those of its libraries. USES and PUBLIC are passed on to the layers above.
function(layer name folder)
  cmake_parse_arguments(arg "" "" "USES;HIDES;PUBLIC;PRIVATE" ${ARGN})
  get_filename_component(path ${folder} ABSOLUTE)
  file(RELATIVE_PATH own ${PROJECT_SOURCE_DIR} ${path})
  file(GLOB files CONFIGURE_DEPENDS ${path}/*.cpp ${path}/*.hpp)

  set(allowed "${own}/[^/]+$")
  list(TRANSFORM arg_PUBLIC PREPEND ext::)
  list(TRANSFORM arg_PRIVATE PREPEND ext::)
  list(APPEND arg_PUBLIC ${arg_USES})
  list(APPEND arg_PRIVATE ${arg_HIDES})
  foreach(kind PUBLIC PRIVATE)
    foreach(library IN LISTS arg_${kind})
      get_target_property(headers ${library} TROUPE_HEADERS)
      list(APPEND allowed ${headers})
    endforeach()
    list(REMOVE_DUPLICATES allowed)
    set(allowed_${kind} ${allowed})
  endforeach()

  list(JOIN allowed_PRIVATE "|" pattern)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${name}.checked)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${path} -DALLOWED=${pattern} -P ${PROJECT_SOURCE_DIR}/tools/cmake/CheckLayer.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files}
    COMMENT "Checking what ${own} includes"
    VERBATIM)

  list(FILTER files EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${files} ${stamp})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX TROUPE_HEADERS "${allowed_PUBLIC}")
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
