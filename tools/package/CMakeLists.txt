# What `cmake --install` puts under its prefix. Both packages start from that.
install(TARGETS troupe RUNTIME DESTINATION bin)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/troupe)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/troupe)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schemas DESTINATION share/troupe FILES_MATCHING PATTERN *.schema.json)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION share/troupe USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE REGEX /spirals/task.yaml$ EXCLUDE)
install(FILES spirals.yaml DESTINATION share/troupe/examples/spirals RENAME task.yaml)

# The prefix is known only when it is installed.
install(CODE "set(program \"$<TARGET_FILE:troupe>\")
              set(units \"${PROJECT_SOURCE_DIR}/tools/systemd\")")
install(SCRIPT Generated.cmake)

if(NOT TROUPE_SANITIZE)
  add_executable(troupe-launcher launcher.cpp)
  target_link_options(troupe-launcher PRIVATE -static -s)
endif()
