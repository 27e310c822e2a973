add_library(prism_headers INTERFACE)
add_library(prism::headers ALIAS prism_headers)
target_include_directories(prism_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(prism_headers INTERFACE
  PRISM_TILE_SIZE=${PRISM_TILE_SIZE}
  PRISM_LOG_LEVEL="${PRISM_LOG_LEVEL}")

prism_part(NAME core SOURCES core/image.c)
if(PRISM_ENABLE_THREADS)
  prism_part(NAME pool SOURCES core/pool.c DEPENDS Threads::Threads)
endif()
if(PRISM_ENABLE_TRACING)
  prism_part(NAME trace SOURCES core/trace.c)
endif()
if(TARGET RLE::rle)
  prism_part(NAME codec SOURCES codec/save.c DEPENDS RLE::rle)
endif()
add_subdirectory(drivers)
add_subdirectory(filters)

get_property(parts GLOBAL PROPERTY PRISM_PARTS)
add_library(prism SHARED core/registry.c)
target_link_libraries(prism PUBLIC prism::headers PRIVATE ${parts})

if(PRISM_HIDE_SYMBOLS AND NOT APPLE)
  target_link_options(prism PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/prism.map"
    "LINKER:--no-undefined")
endif()
