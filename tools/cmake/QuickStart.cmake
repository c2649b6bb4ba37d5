# Every command pays for all that the executable loads, relocates and initialises.

# The soname of the CAF that it is linked against; see tools/daemon/late_libraries.hpp.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${LIBRARY_caf_core} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" _ "${headers}")
set(caf_soname ${CMAKE_MATCH_1})
find_file(JEMALLOC libjemalloc.so.2 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib)
set_property(SOURCE daemon/late_libraries.cpp PROPERTY COMPILE_DEFINITIONS TROUPE_CAF_SONAME="${caf_soname}"
                                                       TROUPE_JEMALLOC="${JEMALLOC}")

if(TROUPE_SANITIZE)
  return()
endif()

# Without these, it would have tens of thousands of relocations.
target_link_options(troupe PRIVATE -no-pie -static-libstdc++)
# GNU ld keeps weak references weak, which mold does not, and start-up code together.
target_link_options(troupe PRIVATE -fuse-ld=bfd)

# Without patchelf, CAF is loaded at every start as any library is.
find_program(PATCHELF patchelf)
if(PATCHELF)
  add_custom_command(TARGET troupe POST_BUILD COMMAND ${PATCHELF} --remove-needed ${caf_soname} $<TARGET_FILE:troupe>
                     VERBATIM)
endif()
