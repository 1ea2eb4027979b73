# The libraries that read other programs' traces. Each is optional, and is looked for again at each
# configuration until it is found. The sources see HAVE_NAME.
option(STREAMSCOPE_IMPORT "Read other programs' traces, where the libraries are installed" ON)

function(use_if_found name header library)
  find_path(${name}_HEADERS ${header})
  find_library(${name}_LIBRARY ${library})
  if(STREAMSCOPE_IMPORT AND ${name}_HEADERS AND ${name}_LIBRARY)
    target_compile_definitions(tool PUBLIC HAVE_${name})
    target_include_directories(tool SYSTEM PUBLIC "${${name}_HEADERS}")
    target_link_libraries(tool PUBLIC "${${name}_LIBRARY}")
    set(HAVE_${name} ON PARENT_SCOPE)
  else()
    message(STATUS "Building without lib${library}: see docs/importing.md")
  endif()
endfunction()

use_if_found(YAJL yajl/yajl_parse.h yajl)
use_if_found(ZLIB zlib.h z)
use_if_found(SQLITE sqlite3.h sqlite3)

# The demangler is in GCC's C++ runtime, which is installed with the g++ that nvcc needs.
find_library(SUPCXX_LIBRARY libsupc++.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
if(SUPCXX_LIBRARY)
  target_compile_definitions(tool PUBLIC HAVE_SUPCXX)
  target_link_libraries(tool PUBLIC "${SUPCXX_LIBRARY}")
else()
  message(STATUS "Building without libsupc++, so kernel names stay mangled: see docs/importing.md")
endif()
