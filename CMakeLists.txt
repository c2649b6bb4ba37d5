cmake_minimum_required(VERSION 3.25)

# Before project(), which would fill in defaults of its own.
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "The flags of an optimised build")
project(troupe VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(TROUPE_TESTS "Build the tests" OFF)
option(TROUPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TROUPE_FUZZ "Build the fuzz targets; it takes clang" OFF)

include(tools/cmake/Toolchain.cmake)
include(tools/cmake/Libraries.cmake)
include(tools/cmake/Layers.cmake)

# In the order of the layers: a target may use only those declared before it.
add_subdirectory(schemas)
add_subdirectory(runtime)
add_subdirectory(persistence)
add_subdirectory(actors)
add_subdirectory(tools)
if(TROUPE_TESTS)
  add_subdirectory(tests)
endif()
if(TROUPE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
