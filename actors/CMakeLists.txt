layer(actors_common common USES ports lifecycle logging PUBLIC caf)
layer(actors_controller controller USES actors_common records access alerts scheduling supervision)
layer(actors_agent agent USES actors_common codec lifecycle monitoring)
layer(actors_system system USES ports access lifecycle scheduling HIDES actors_controller actors_agent)
