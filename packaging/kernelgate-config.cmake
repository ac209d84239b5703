# find_package(kernelgate) gives:
#
#   kernelgate::header       the folder of kernelgate.h
#   kernelgate::kernelgate   the program
#   kernelgate_add_module(NAME [CPU] SOURCE...)
#                            builds modules/cuda/NAME.so in the build folder, or modules/cpu/NAME.so
if(CMAKE_VERSION VERSION_LESS 3.19)
  set(kernelgate_FOUND FALSE)
  set(kernelgate_NOT_FOUND_MESSAGE "kernelgate needs CMake 3.19 or newer")
  return()
endif()

if(NOT TARGET kernelgate::header)
  get_filename_component(_kernelgate_home "${CMAKE_CURRENT_LIST_DIR}/../../kernelgate" REALPATH)
  add_library(kernelgate::header INTERFACE IMPORTED)
  target_include_directories(kernelgate::header INTERFACE "${_kernelgate_home}/include")
  add_executable(kernelgate::kernelgate IMPORTED)
  set_target_properties(kernelgate::kernelgate PROPERTIES IMPORTED_LOCATION "${_kernelgate_home}/kernelgate")
  unset(_kernelgate_home)
endif()

# A module that the project no longer builds would go on passing, with old code.
function(_kernelgate_remove_old_modules)
  set(list_file "${CMAKE_BINARY_DIR}/CMakeFiles/kernelgate-modules.txt")
  get_property(modules GLOBAL PROPERTY KERNELGATE_MODULES)
  if(EXISTS "${list_file}")
    file(READ "${list_file}" earlier)
    list(REMOVE_ITEM earlier "" ${modules})
    foreach(module ${earlier})
      file(REMOVE "${CMAKE_BINARY_DIR}/modules/${module}.so")
    endforeach()
  endif()
  file(WRITE "${list_file}" "${modules}")
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _kernelgate_remove_old_modules)

# CMake would leave such a file out in silence.
function(_kernelgate_need_language language suffix)
  list(FILTER ARGN INCLUDE REGEX "\\.${suffix}$")
  if(ARGN AND NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "To build ${ARGN}, add ${language} to the languages in project().")
  endif()
endfunction()

function(kernelgate_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 given CPU "" "")
  set(sources ${given_UNPARSED_ARGUMENTS})
  set(backend cuda)
  if(given_CPU)
    set(backend cpu)
  endif()
  _kernelgate_need_language(C c ${sources})
  _kernelgate_need_language(CUDA cu ${sources})

  add_library(${name} MODULE ${sources})
  target_link_libraries(${name} PRIVATE kernelgate::header m)
  # The expression keeps a generator of several configurations from adding a folder.
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME "${name}"
    LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}/modules/${backend}>")
  # Line tables give a sanitizer's findings their source lines. They hold paths, so they are set
  # apart, where their size moves no address, and so no fingerprint.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  target_link_options(${name} PRIVATE "$<HOST_LINK:LINKER:--section-start=.nv_fatbin=0x40000000>")
  set_property(GLOBAL APPEND PROPERTY KERNELGATE_MODULES "${backend}/${name}")
endfunction()
