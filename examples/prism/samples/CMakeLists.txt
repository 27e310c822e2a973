add_executable(sample-count count.c)
target_link_libraries(sample-count PRIVATE prism)

add_custom_target(sample-info COMMAND prism-info)
