# Installs what follows from the program or from the prefix: the man page, the completions and the units.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
string(REGEX REPLACE "/$" "" prefix "${prefix}")

function(put path content)
  set(file "$ENV{DESTDIR}${prefix}/${path}")
  get_filename_component(folder "${prefix}/${path}" DIRECTORY)
  # Unlike file(WRITE), this opens new folders to all whatever the umask.
  file(INSTALL DESTINATION "${folder}" TYPE DIRECTORY MESSAGE_NEVER FILES "")
  message(STATUS "Installing: ${file}")
  file(WRITE "${file}" "${content}")
  file(CHMOD "${file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${prefix}/${path}" PARENT_SCOPE)
endfunction()

macro(put_output path)
  execute_process(COMMAND "${program}" ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  put(${path} "${output}")
endmacro()

put_output(share/man/man1/troupe.1 manual)
put_output(share/bash-completion/completions/troupe completion bash)
put_output(share/zsh/site-functions/_troupe completion zsh)
put_output(share/fish/vendor_completions.d/troupe.fish completion fish)

foreach(daemon agent controller login)
  file(READ "${units}/troupe-${daemon}.service" unit)
  string(REPLACE "/usr/local/bin/troupe" "${prefix}/bin/troupe" unit "${unit}")
  put(lib/systemd/system/troupe-${daemon}.service "${unit}")
endforeach()

# The manual's links lead there.
foreach(folder examples schemas)
  file(CREATE_LINK ../../troupe/${folder} "$ENV{DESTDIR}${prefix}/share/doc/troupe/${folder}" SYMBOLIC)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${prefix}/share/doc/troupe/${folder}")
endforeach()
