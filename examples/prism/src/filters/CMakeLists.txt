if(PRISM_FILTER_BLUR)
  prism_part(NAME filter_blur SOURCES blur.c DEPENDS prism::core)
endif()

if(PRISM_FILTER_SHARPEN)
  prism_part(NAME filter_sharpen SOURCES sharpen.c DEPENDS prism::filter_blur)
endif()

if(PRISM_FILTER_DITHER)
  prism_part(NAME filter_dither SOURCES dither.c DEPENDS prism::core)
endif()
