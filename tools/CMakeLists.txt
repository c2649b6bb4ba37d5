layer(home home USES posix)
layer(service service USES views access monitoring records actors_system)
layer(http http USES service posix logging PRIVATE kj_http)
layer(daemon daemon USES home formats scheduling HIDES http rocks logs host link)
layer(client client USES home views PRIVATE kj_http)
layer(cli cli USES client daemon PRIVATE cli11)

add_executable(troupe main.cpp)
target_link_libraries(troupe PRIVATE cli)
if(NOT TROUPE_SANITIZE)
  # Every command pays for relocations at start, and this executable would have tens of thousands.
  target_link_options(troupe PRIVATE -no-pie)
endif()
