cmake_minimum_required(VERSION 3.20)
project(embed C)

find_package(Rewire REQUIRED)

add_executable(embed main.c)
rewire_add_pack(embed swish swish.rw)
target_link_libraries(embed Rewire::rewire)
