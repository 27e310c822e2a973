//! Searches for files and packages.

use super::fixture;
use crate::support::*;

#[test]
fn files_are_found_in_cmake_s_order() {
    let code = r#"
set(CMAKE_PREFIX_PATH ${CMAKE_SOURCE_DIR}/one ${CMAKE_SOURCE_DIR}/two)
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
find_library(BY_NAME NAMES late early)
find_library(BY_DIRECTORY NAMES late early NAMES_PER_DIR)
find_library(WHOLE libearly.a)
find_library(MISSING nowhere)
find_path(HEADERS sub/x.h PATH_SUFFIXES deep)
find_file(HINTED x.h HINTS ${CMAKE_SOURCE_DIR}/two/*/deep/sub NO_DEFAULT_PATH NO_CACHE)
find_program(SHELL NAMES no-such-shell sh)
function(rejects result candidate)
  if(candidate MATCHES "[.]so$")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_library(VALIDATED NAMES early late VALIDATOR rejects)
find_library(GIVEN early)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_SOURCE_DIR}/two)
find_path(ROOTED x.h PATHS /include/deep/sub ONLY_CMAKE_FIND_ROOT_PATH)
show(HINTED GIVEN)
//- one/lib/libearly.a
//- one/lib/libearly.so
//- two/lib/liblate.a
//- two/include/deep/sub/x.h
"#;
    assert_predicts(&fixture(code), &["-DGIVEN=/not/there"]);
}

#[test]
fn packages_are_found_by_module_and_by_config() {
    let code = r#"
set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/modules)
set(CMAKE_PREFIX_PATH ${CMAKE_SOURCE_DIR}/old ${CMAKE_SOURCE_DIR}/new)
find_package(Widget 2...<3 COMPONENTS a OPTIONAL_COMPONENTS b)
show(Widget_FOUND Widget_VERSION Widget_VERSION_MINOR Widget_CONFIG Widget_CONSIDERED_VERSIONS Widget_FIND_COMPONENTS)
set(Gadget_ROOT ${CMAKE_SOURCE_DIR}/new)
find_package(Gadget 1.5 EXACT)
find_package(Missing QUIET)
find_package(Missing CONFIG)
set(CMAKE_DISABLE_FIND_PACKAGE_Off ON)
find_package(Off)
get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
show(Gadget_FOUND Missing_FOUND Off_FOUND found)
//- modules/FindGadget.cmake
show(Gadget_FIND_VERSION Gadget_FIND_VERSION_COUNT Gadget_FIND_VERSION_EXACT Gadget_FIND_REQUIRED)
find_path(Gadget_INCLUDE_DIR gadget.h)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Gadget REQUIRED_VARS Gadget_INCLUDE_DIR)
//- new/include/gadget.h
//- old/share/widget/widget-config.cmake
//- old/share/widget/widget-config-version.cmake
set(PACKAGE_VERSION 1.0)
//- new/lib/cmake/Widget-2.1/WidgetConfig.cmake
show(Widget_FIND_COMPONENTS Widget_FIND_REQUIRED_b Widget_FIND_VERSION_RANGE_MAX CMAKE_FIND_PACKAGE_NAME)
add_library(Widget::Widget INTERFACE IMPORTED)
//- new/lib/cmake/Widget-2.1/WidgetConfigVersion.cmake
set(PACKAGE_VERSION 2.1)
if(PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"#;
    assert_predicts(&fixture(code), &[]);
}
