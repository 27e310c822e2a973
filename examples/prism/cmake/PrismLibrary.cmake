# prism_part(NAME name SOURCES file... [DEPENDS target...])
#
# Adds an object library that is bundled into libprism, where it registers itself at start-up.
function(prism_part)
  cmake_parse_arguments(PARSE_ARGV 0 PART "" "NAME" "SOURCES;DEPENDS")
  add_library(prism_${PART_NAME} OBJECT ${PART_SOURCES})
  add_library(prism::${PART_NAME} ALIAS prism_${PART_NAME})
  set_target_properties(prism_${PART_NAME} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(prism_${PART_NAME} PUBLIC prism::headers ${PART_DEPENDS})
  set_property(GLOBAL APPEND PROPERTY PRISM_PARTS prism_${PART_NAME})
endfunction()
