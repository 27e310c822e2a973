if(PRISM_DRIVER_SCALAR)
  prism_part(NAME driver_scalar SOURCES scalar.c DEPENDS prism::core)
endif()

if(PRISM_DRIVER_TILED)
  prism_part(NAME driver_tiled SOURCES tiled.c DEPENDS prism::core prism::pool)
endif()

if(PRISM_DRIVER_VULKAN)
  prism_part(NAME driver_vulkan SOURCES vulkan.c DEPENDS prism::core ${CMAKE_DL_LIBS})
endif()

if(PRISM_DRIVER_OPENCL)
  prism_part(NAME driver_opencl SOURCES opencl.c DEPENDS prism::core ${CMAKE_DL_LIBS})
endif()

if(PRISM_DRIVER_METAL)
  if(NOT APPLE)
    message(FATAL_ERROR "The Metal driver can be built only for Apple platforms.")
  endif()
  prism_part(NAME driver_metal SOURCES metal.c DEPENDS prism::core)
endif()
