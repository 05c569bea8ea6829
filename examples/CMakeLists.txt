# Also a project of its own, which builds against an installed prudent.
cmake_minimum_required(VERSION 3.22)
project(prudent_examples C)

if(NOT TARGET prudent::prudent)
  find_package(prudent REQUIRED)
endif()

foreach(example control_loop callbacks fixed_rate)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE prudent::prudent m)
endforeach()
