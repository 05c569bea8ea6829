# The programs that benchmarks time, and build for themselves.
add_executable(time_calls EXCLUDE_FROM_ALL calls.c)
target_link_libraries(time_calls PRIVATE prudent)
add_custom_target(timing DEPENDS time_calls)

foreach(set ${kernel_sets})
  add_executable(time_${set} EXCLUDE_FROM_ALL kernels.c ${objects})
  target_compile_options(time_${set} PRIVATE ${${set}_flags})
  target_link_libraries(time_${set} PRIVATE internal)
  add_dependencies(timing time_${set})
endforeach()
