# The web console is bundled into one source file, which the HTTP server carries.
find_program(NPM npm REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(installed ${here}/node_modules/.package-lock.json)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)

add_custom_command(
  OUTPUT ${installed}
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error
  DEPENDS package.json package-lock.json
  WORKING_DIRECTORY ${here}
  COMMENT "Installing the console's packages"
  VERBATIM)
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${NPM} run --silent build -- ${bundle}
  DEPENDS ${installed} ${sources} build.ts tsconfig.json
  WORKING_DIRECTORY ${here}
  COMMENT "Bundling the console"
  VERBATIM)

add_library(console_files STATIC ${bundle})
target_include_directories(console_files PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(http PRIVATE console_files)
