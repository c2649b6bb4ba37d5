find_library(RAPIDCHECK rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp ports/*.cpp simulation/*.cpp support/*.cpp)
add_executable(troupe-tests ${sources})
# The tests take longer to optimise than to run.
target_compile_options(troupe-tests PRIVATE -O0)
target_link_libraries(troupe-tests PRIVATE cli service http rocks logs host link remote rpc memory ${RAPIDCHECK})

# The tests find their scenario files from the executable, so that no path of this checkout is compiled in.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/pool ${CMAKE_CURRENT_BINARY_DIR}/pool-scenarios SYMBOLIC)

# Only clang can link the fuzz targets. They are compiled here so that they keep building, and are linted.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz-targets OBJECT ${fuzz_targets})
target_compile_options(fuzz-targets PRIVATE -O0)
target_link_libraries(fuzz-targets PRIVATE views importers codec monitoring uploads)

# The tests of GPUs put its folder on an agent's library path.
add_library(nvidia-ml SHARED nvml/stand_in.cpp)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
