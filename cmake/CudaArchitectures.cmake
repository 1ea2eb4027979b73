# Chooses what nvcc builds for: the GPUs of this machine, or every major architecture where there
# is none or STREAMSCOPE_ALL_GPUS is on. CMake's own "native" needs 3.24, and fails without a GPU.
# Sets CMAKE_CUDA_ARCHITECTURES and ONLY_LOCAL_GPUS.
execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE listed)
string(REGEX MATCHALL "[0-9]+" supported "${listed}")
list(SORT supported COMPARE NATURAL)

set(local "")
if(NOT STREAMSCOPE_ALL_GPUS)
  get_filename_component(nvcc "${CMAKE_CUDA_COMPILER}" REALPATH)
  get_filename_component(toolkit_bin "${nvcc}" DIRECTORY)
  execute_process(COMMAND "${toolkit_bin}/__nvcc_device_query"
                  OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  if(failed)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  endif()
  if(NOT failed)
    string(REPLACE "." "" found "${found}")
    string(REGEX MATCHALL "[0-9]+" local "${found}")
  endif()
endif()

set(chosen "")
foreach(architecture IN LISTS local)
  if(architecture IN_LIST supported)
    list(APPEND chosen ${architecture})
    set(ONLY_LOCAL_GPUS ON)
  else()
    message(WARNING "CUDA ${CMAKE_CUDA_COMPILER_VERSION} cannot build for this machine's "
                    "sm_${architecture} GPU. Cards before sm_75 need CUDA 12, and the newest "
                    "cards need a recent toolkit.")
  endif()
endforeach()

if(NOT chosen)
  list(GET supported 0 oldest)
  set(wanted "0$|^75$|^${oldest}$")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64") # Jetson Orin (87) does not run desktop code
    string(APPEND wanted "|^87$")
  endif()
  set(chosen ${supported})
  list(FILTER chosen INCLUDE REGEX "${wanted}")
endif()

# Machine code for each, and PTX of the newest for GPUs still to come.
list(REMOVE_DUPLICATES chosen)
list(SORT chosen COMPARE NATURAL)
list(POP_BACK chosen newest)
list(TRANSFORM chosen APPEND "-real")
set(CMAKE_CUDA_ARCHITECTURES ${chosen} ${newest})
