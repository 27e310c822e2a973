add_executable(prism-info info.c)
target_link_libraries(prism-info PRIVATE prism)

if(PRISM_ENABLE_TRACE_VIEWER)
  add_executable(prism-trace trace.c)
  target_link_libraries(prism-trace PRIVATE prism)
endif()
