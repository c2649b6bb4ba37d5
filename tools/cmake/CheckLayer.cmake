# Fails if a file in FOLDER includes a header that is neither standard nor matched by ALLOWED.
file(GLOB files ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
foreach(file IN LISTS files)
  file(STRINGS ${file} lines REGEX "^#include ")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include [<\"]([^>\"]+).*" "\\1" header "${line}")
    if(NOT header MATCHES "^([a-z_]+$|${ALLOWED})")
      message(FATAL_ERROR "${file} includes ${header}, which its layer may not use. "
                          "Move the code to a layer that may, or reach it through a port.")
    endif()
  endforeach()
endforeach()
