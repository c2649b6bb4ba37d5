layer(home home USES posix)
layer(service service USES views access monitoring records tls uploads actors_system HIDES rpc)
layer(admin admin USES service rpc)
layer(http http USES service tls HIDES admin)
layer(daemon daemon USES home views backup slurm tls HIDES http logs host link memory remote)
layer(client client USES home views tls HIDES rpc)
layer(chaos chaos USES service memory link)
layer(trial trial USES client)
layer(doctor doctor USES client diagnosis HIDES daemon images machine)
layer(cli cli USES client daemon doctor chaos trial importers slurm HIDES codec PRIVATE cli11)

add_subdirectory(console)

add_executable(troupe main.cpp)
target_link_libraries(troupe PRIVATE cli)
include(cmake/QuickStart.cmake)

add_subdirectory(package)
