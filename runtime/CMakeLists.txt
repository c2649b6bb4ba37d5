# Pure: no I/O library and no generated header.
layer(base base PUBLIC expected fmt)
target_compile_definitions(base PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
layer(model model USES base)
layer(ports ports USES model)

layer(slurm slurm USES base)
layer(scheduling scheduling USES model)
layer(monitoring monitoring USES ports PRIVATE re2)
layer(access access USES model HIDES monitoring)
layer(diagnosis diagnosis USES model)
layer(frameworks frameworks USES model)
layer(supervision supervision USES model HIDES frameworks monitoring)
layer(lifecycle lifecycle USES frameworks supervision)
layer(alerts alerts USES access lifecycle monitoring)

# Files and messages.
layer(formats formats USES model HIDES frameworks monitoring slurm PRIVATE csv json yaml)
layer(importers importers USES formats HIDES frameworks slurm PRIVATE re2)
layer(views views USES alerts formats lifecycle monitoring scheduling)
set_property(TARGET schemas PROPERTY TROUPE_HEADERS "schemas/")
layer(codec codec USES model HIDES schemas PRIVATE capnp)

# Adapters.
layer(memory memory USES ports)
layer(link link USES ports)
layer(posix posix USES ports PUBLIC posix)
layer(logging logging USES base PRIVATE spdlog)
layer(tls tls USES posix PRIVATE crypto)
layer(rpc rpc USES tls codec logging schemas PUBLIC rpc PRIVATE crypto)
layer(remote remote USES tls access link HIDES rpc formats)
layer(uploads uploads USES posix PRIVATE archive crypto)
layer(sandbox sandbox USES posix codec)
layer(shim shim USES sandbox)
layer(guest guest USES sandbox tls slurm PRIVATE crypto)
layer(images images USES formats sandbox HIDES tls)
layer(machine machine USES sandbox)
layer(host host USES shim link images machine HIDES monitoring rpc uploads)

# The shim and the guest are small executables of their own, which the host adapter carries as data.
foreach(carried shim guest)
  add_executable(troupe-${carried} ${carried}/main.cpp)
  target_link_libraries(troupe-${carried} PRIVATE ${carried})
  set_target_properties(troupe-${carried} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(
    OUTPUT ${carried}_image.o
    COMMAND ${CMAKE_LINKER} -r -b binary -z noexecstack -o ${carried}_image.o troupe-${carried}
    DEPENDS troupe-${carried}
    VERBATIM)
  target_sources(host PRIVATE ${carried}_image.o)
endforeach()
if(NOT TROUPE_SANITIZE)
  target_link_options(troupe-shim PRIVATE -static -s)
  # It runs inside images, whatever C library they have.
  target_link_options(troupe-guest PRIVATE -static -s)
endif()
