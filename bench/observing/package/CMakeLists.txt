cmake_minimum_required(VERSION 3.18)
project(mylib NONE)
add_custom_command(OUTPUT libsettle.so DEPENDS src/settle.cu
  COMMAND nvcc -O3 -arch=sm_90 -shared -Xcompiler=-fPIC -o libsettle.so ${CMAKE_SOURCE_DIR}/src/settle.cu)
add_custom_target(settle ALL DEPENDS libsettle.so)
install(FILES ${CMAKE_BINARY_DIR}/libsettle.so DESTINATION mylib)
