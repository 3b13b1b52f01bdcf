cmake_minimum_required(VERSION 3.20)
project(embed C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(rewire REQUIRED IMPORTED_TARGET rewire)
pkg_get_variable(RWC rewire rwc)

add_custom_command(
  OUTPUT swish.c swish.h
  COMMAND ${RWC} ${CMAKE_CURRENT_SOURCE_DIR}/swish.rw -o swish.c --header swish.h --depfile swish.d
  DEPFILE swish.d)

add_executable(embed main.c swish.c)
target_include_directories(embed PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(embed PkgConfig::rewire)
