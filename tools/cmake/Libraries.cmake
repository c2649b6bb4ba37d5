# Each library is a target `ext::NAME`, with the pattern of its headers for the layer check.
# Archives are preferred, because every call of the command line pays for each shared library.
function(external name headers)
  add_library(ext::${name} INTERFACE IMPORTED GLOBAL)
  set_property(TARGET ext::${name} PROPERTY TROUPE_HEADERS "${headers}")
  foreach(library IN LISTS ARGN)
    find_library(LIBRARY_${library} NAMES lib${library}.a ${library} REQUIRED)
    target_link_libraries(ext::${name} INTERFACE ${LIBRARY_${library}})
  endforeach()
endfunction()

external(archive "archive(_entry)?\\.h" archive z)
external(caf "caf/" caf_core)
# All references to it are weak, which would not keep it.
set_property(TARGET ext::caf PROPERTY INTERFACE_LINK_LIBRARIES "-Wl,--no-as-needed,${LIBRARY_caf_core},--as-needed")
external(capnp "capnp/|kj/" capnp kj)
external(cli11 "CLI/")

external(crypto "openssl/" ssl crypto)
external(csv "csv\\.h" csv)
external(expected "tl/")
external(fmt "fmt/")
external(json "nlohmann/")
external(posix "sys/|arpa/|linux/|netinet/|(dirent|dlfcn|fcntl|fnmatch|unistd|poll|spawn|pwd|grp|sched|netdb|signal|stdlib|ifaddrs|termios)\\.h")
external(re2 "re2/" re2)

# RocksDB's static initialisers take a quarter of a short command's time. In this copy of its archive they are in
# a section of their own, which persistence/rocks/database.cpp runs when it first opens a store.
find_library(ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
set(LIBRARY_rocksdb ${PROJECT_BINARY_DIR}/librocksdb.a)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ROCKSDB_ARCHIVE})
file(TIMESTAMP ${ROCKSDB_ARCHIVE} rocksdb_stamp)
if(NOT EXISTS ${LIBRARY_rocksdb} OR NOT rocksdb_stamp STREQUAL ROCKSDB_COPIED)
  execute_process(COMMAND ${CMAKE_OBJCOPY} --rename-section .init_array=rocksdb_initialisers,alloc,load,data
                          ${ROCKSDB_ARCHIVE} ${LIBRARY_rocksdb} COMMAND_ERROR_IS_FATAL ANY)
  set(ROCKSDB_COPIED ${rocksdb_stamp} CACHE INTERNAL "")
endif()
external(rocksdb "rocksdb/" rocksdb snappy lz4 zstd bz2 z)

external(rpc "capnp/|kj/" capnp-websocket capnp-rpc capnp kj-tls kj-http kj-async kj ssl crypto)
external(spdlog "spdlog/")
external(yaml "yaml\\.h" yaml)

add_library(static-fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
target_link_libraries(ext::fmt INTERFACE static-fmt)

# One file includes spdlog, and compiles it.
target_compile_definitions(ext::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
