layer(home home USES posix)
layer(service service USES views access monitoring records tls uploads actors_system HIDES rpc)
layer(admin admin USES service rpc)
layer(http http USES service tls HIDES admin)
layer(daemon daemon USES home views backup tls HIDES http logs host link memory remote)
layer(client client USES home views tls HIDES rpc)
layer(chaos chaos USES service memory link)
layer(trial trial USES client)
layer(cli cli USES client daemon chaos trial HIDES codec PRIVATE cli11)

add_subdirectory(console)

add_executable(troupe main.cpp)
target_link_libraries(troupe PRIVATE cli)
if(NOT TROUPE_SANITIZE)
  # Every command pays for relocations at start, and this executable would have tens of thousands.
  target_link_options(troupe PRIVATE -no-pie)
  # Start-up code is kept together, so that a process maps little of the libraries that it never calls.
  target_link_options(troupe PRIVATE -Wl,-z,keep-text-section-prefix)
endif()
