# Files that are compiled into the library as strings.
function(read_literal path literal)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  set(${literal} "\"${bytes}\"" PARENT_SCOPE)
endfunction()

# Each tasks/NAME.yaml is the built-in task NAME.
file(GLOB task_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tasks/*.yaml)
set(entries "")
foreach(task_file ${task_files})
  get_filename_component(name ${task_file} NAME_WE)
  read_literal(${task_file} yaml)
  string(APPEND entries "{\"${name}\", ${yaml}},\n")
endforeach()
file(CONFIGURE OUTPUT generated/builtin_tasks.inc CONTENT "${entries}" @ONLY)

# Every report carries its plotting library. Debian's package is libjs-chart.js.
find_file(PRUDENT_CHART_JS NAMES chart.umd.min.js chart.min.js PATHS /usr/share /usr/local/share
          PATH_SUFFIXES javascript/chart.js NO_CMAKE_FIND_ROOT_PATH DOC "Chart.js 3 or 4, minified")
if(PRUDENT_CHART_JS)
  file(STRINGS ${PRUDENT_CHART_JS} chart_version REGEX "Chart.js v[34]" LIMIT_COUNT 1)
endif()
if(NOT chart_version)
  message(FATAL_ERROR "Chart.js 3 or 4 is missing. Install it, or give -DPRUDENT_CHART_JS=FILE.")
endif()
read_literal(${PRUDENT_CHART_JS} chart_library)
read_literal(${PROJECT_SOURCE_DIR}/src/report/plots.js plot_script)
read_literal(${PROJECT_SOURCE_DIR}/src/report/page.css page_style)
file(CONFIGURE OUTPUT generated/page_assets.inc @ONLY CONTENT [[
static const char CHART_LIBRARY[] = @chart_library@;
static const char PLOT_SCRIPT[] = @plot_script@;
static const char PAGE_STYLE[] = @page_style@;
]])

# What `prudent export` fills in.
foreach(name header source selftest)
  read_literal(${PROJECT_SOURCE_DIR}/src/export/templates/${name}.in ${name}_template)
endforeach()
file(CONFIGURE OUTPUT generated/export_templates.inc @ONLY CONTENT [[
static const char HEADER_TEMPLATE[] = @header_template@;
static const char SOURCE_TEMPLATE[] = @source_template@;
static const char SELFTEST_TEMPLATE[] = @selftest_template@;
]])
