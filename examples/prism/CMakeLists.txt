# Prism, a toy image library that shows what cmtune does. Open it with examples/demo.

cmake_minimum_required(VERSION 3.22)
project(prism VERSION 1.4.0 LANGUAGES C)

include(CMakeDependentOption)
include(cmake/PrismLibrary.cmake)

# What to build

option(PRISM_BUILD_TOOLS "Build the prism command-line tool." ON)
option(PRISM_BUILD_SAMPLES "Build the samples, which run the tool." ON)
option(PRISM_BUILD_TESTS "Build the unit tests." OFF)

if(PRISM_BUILD_SAMPLES)
  set(PRISM_BUILD_TOOLS ON CACHE BOOL "Build the prism command-line tool." FORCE)
endif()

# Features

option(PRISM_ENABLE_THREADS "Spread work over all cores." ON)
option(PRISM_HIDE_SYMBOLS "Export only the public interface from libprism.so." ON)
option(PRISM_ENABLE_TRACING "Record how long each step takes." OFF)
cmake_dependent_option(PRISM_ENABLE_TRACE_VIEWER "Build the tool that shows traces." ON
  "PRISM_ENABLE_TRACING;PRISM_BUILD_TOOLS" OFF)

option(PRISM_FILTER_BLUR "Include the blur filter." ON)
option(PRISM_FILTER_SHARPEN "Include the sharpen filter, which is built on blur." ON)
option(PRISM_FILTER_DITHER "Include the dither filter." OFF)

if(PRISM_FILTER_SHARPEN AND NOT PRISM_FILTER_BLUR)
  message(FATAL_ERROR "The sharpen filter needs the blur filter.")
endif()

set(PRISM_LOG_LEVEL warning CACHE STRING "The least serious messages that are compiled in.")
set_property(CACHE PRISM_LOG_LEVEL PROPERTY STRINGS error warning info debug)
set(PRISM_TILE_SIZE 64 CACHE STRING "The width and height of a tile, in pixels.")
mark_as_advanced(PRISM_TILE_SIZE)

# Drivers

set(PRISM_ALL_DRIVERS Scalar Tiled Vulkan OpenCL Metal)
set(PRISM_DRIVERS all CACHE STRING "Semicolon-separated list of drivers to build, or \"all\".")

if(PRISM_DRIVERS STREQUAL "all")
  set(PRISM_DRIVERS ${PRISM_ALL_DRIVERS})
  if(NOT APPLE)
    list(REMOVE_ITEM PRISM_DRIVERS Metal)
  endif()
endif()

foreach(driver IN LISTS PRISM_ALL_DRIVERS)
  string(TOUPPER "${driver}" name)
  set(PRISM_DRIVER_${name} OFF CACHE BOOL "Whether the ${driver} driver is built." FORCE)
endforeach()
foreach(driver IN LISTS PRISM_DRIVERS)
  string(TOUPPER "${driver}" name)
  set(PRISM_DRIVER_${name} ON CACHE BOOL "Whether the ${driver} driver is built." FORCE)
endforeach()

# Dependencies

if(PRISM_ENABLE_THREADS)
  find_package(Threads REQUIRED)
endif()

set(PRISM_CODEC_MODE BUNDLED CACHE STRING "Where the RLE codec comes from: BUNDLED, SYSTEM or DISABLED.")

if(PRISM_CODEC_MODE STREQUAL "BUNDLED")
  add_subdirectory(third_party/rle)
elseif(PRISM_CODEC_MODE STREQUAL "SYSTEM")
  find_package(RLE 2 REQUIRED CONFIG)
elseif(PRISM_CODEC_MODE STREQUAL "DISABLED")
  message(STATUS "Prism will not save images")
endif()

# Targets

add_subdirectory(src)

if(PRISM_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(PRISM_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(PRISM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
