# With PICO_SDK_PATH set: cmake -B build -DPICO_BOARD=pico (or pico2), and cmake --build build.
cmake_minimum_required(VERSION 3.13)
include($ENV{PICO_SDK_PATH}/external/pico_sdk_import.cmake)
project(edgeshot_example C CXX ASM)
pico_sdk_init()

add_subdirectory(../.. edgeshot)
add_executable(edgeshot_example main.c camera.c)
target_link_libraries(edgeshot_example edgeshot pico_stdlib hardware_flash)
target_compile_definitions(edgeshot_example PRIVATE PICO_STACK_SIZE=4096) # twice the SDK's own
pico_add_extra_outputs(edgeshot_example)
