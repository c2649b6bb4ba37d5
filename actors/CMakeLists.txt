layer(actors_common common USES ports lifecycle logging PUBLIC caf)
layer(actors_controller controller USES actors_common records access alerts scheduling supervision)
layer(actors_agent agent USES actors_common codec lifecycle monitoring)
layer(actors_system system USES ports access lifecycle scheduling HIDES actors_controller actors_agent)

# Weak references let an executable start without CAF; see tools/cmake/QuickStart.cmake.
foreach(name common controller agent system)
  add_custom_command(
    TARGET actors_${name} POST_BUILD
    COMMAND ${CMAKE_OBJCOPY} --wildcard -W _ZN3caf* -W _ZNK3caf* -W _ZT[VIST]N3caf* -W _ZThn*3caf* -W _ZStls*3caf*
            $<TARGET_FILE:actors_${name}>
    VERBATIM)
endforeach()
