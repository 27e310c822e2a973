# cmtune has CMake include this file before project(). Once the top directory is done, it writes
# down what neither the cache nor the File API says. It changes nothing that the project can see.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

unset(@HOOK@ CACHE)

function(_cmtune_note kind name value)
  string(HEX "${name}" name)
  string(HEX "${value}" value)
  set_property(GLOBAL APPEND_STRING PROPERTY _CMTUNE_REPORT "${kind} ${name} ${value}\n")
endfunction()

function(_cmtune_note_targets directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set(properties SOURCE_DIR INTERFACE_LINK_LIBRARIES MANUALLY_ADDED_DEPENDENCIES)
    get_property(type TARGET "${target}" PROPERTY TYPE)
    if(type MATCHES "SHARED|MODULE|EXECUTABLE")
      list(APPEND properties LINK_FLAGS ENABLE_EXPORTS C_VISIBILITY_PRESET CXX_VISIBILITY_PRESET
        VISIBILITY_INLINES_HIDDEN)
    endif()
    foreach(property IN LISTS properties)
      get_property(value TARGET "${target}" PROPERTY ${property})
      if(NOT "${value}" STREQUAL "")
        _cmtune_note(${property} "${target}" "${value}")
      endif()
    endforeach()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    # A source directory can be added twice, even under itself, but is found only once by its name.
    get_property(seen GLOBAL PROPERTY "_CMTUNE_SEEN_${child}")
    if(NOT seen)
      set_property(GLOBAL PROPERTY "_CMTUNE_SEEN_${child}" ON)
      _cmtune_note_targets("${child}")
    endif()
  endforeach()
endfunction()

function(_cmtune_report)
  # Let the project's own deferred calls go first, but not for ever: they may be as polite.
  cmake_language(DEFER GET_CALL_IDS _cmtune_waiting)
  get_property(_cmtune_turns GLOBAL PROPERTY _CMTUNE_TURNS)
  string(LENGTH "${_cmtune_turns}" _cmtune_turns)
  if(NOT "${_cmtune_waiting}" STREQUAL "" AND _cmtune_turns LESS 50)
    set_property(GLOBAL APPEND_STRING PROPERTY _CMTUNE_TURNS .)
    cmake_language(DEFER ID cmtune CALL _cmtune_report)
    return()
  endif()

  get_cmake_property(_cmtune_names CACHE_VARIABLES)
  foreach(_cmtune_name IN LISTS _cmtune_names)
    if(NOT "${${_cmtune_name}}" STREQUAL "$CACHE{${_cmtune_name}}")
      _cmtune_note(shadowed "${_cmtune_name}" "${${_cmtune_name}}")
    endif()
  endforeach()
  _cmtune_note_targets("${CMAKE_CURRENT_SOURCE_DIR}")
  get_property(report GLOBAL PROPERTY _CMTUNE_REPORT)
  file(WRITE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/report" "${report}")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID cmtune CALL _cmtune_report)

cmake_policy(POP)
