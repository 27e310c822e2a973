add_executable(registry-test registry.c)
target_link_libraries(registry-test PRIVATE prism)
add_test(NAME registry COMMAND registry-test)
