# The libraries that read other programs' traces. Each is optional, and is looked for again at each
# configuration until it is found. The sources see HAVE_NAME.
option(STREAMSCOPE_IMPORT "Read other programs' traces, where the libraries are installed" ON)

function(use_if_found name header library)
  find_path(${name}_HEADERS ${header})
  find_library(${name}_LIBRARY ${library})
  if(STREAMSCOPE_IMPORT AND ${name}_HEADERS AND ${name}_LIBRARY)
    foreach(layer IN LISTS ARGN)
      target_compile_definitions(${layer} PUBLIC HAVE_${name})
      target_include_directories(${layer} SYSTEM PUBLIC "${${name}_HEADERS}")
      target_link_libraries(${layer} PUBLIC "${${name}_LIBRARY}")
    endforeach()
    set(HAVE_${name} ON PARENT_SCOPE)
  else()
    message(STATUS "Building without lib${library}: see docs/importing.md")
  endif()
endfunction()

use_if_found(YAJL yajl/yajl_parse.h yajl tool_import)
use_if_found(ZLIB zlib.h z tool_import)
use_if_found(SQLITE sqlite3.h sqlite3 tool_import)

# The demangler is in GCC's C++ runtime, which is installed with the g++ that nvcc needs.
find_library(SUPCXX_LIBRARY libsupc++.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
if(SUPCXX_LIBRARY)
  target_compile_definitions(tool_import PUBLIC HAVE_SUPCXX)
  target_link_libraries(tool_import PUBLIC "${SUPCXX_LIBRARY}")
else()
  message(STATUS "Building without libsupc++, so kernel names stay mangled: see docs/importing.md")
endif()
