/* A Pico has no camera port. This takes grey frames from a serial line on GPIO 5 instead, each
 * after a break. Replace it with your sensor's driver. */
#include "edgeshot.h"
#include "pico/stdlib.h"

enum { RECEIVE_PIN = 5, BAUD = 3000000 };

void camera_start(void) {
    uart_init(uart1, BAUD);
    gpio_set_function(RECEIVE_PIN, GPIO_FUNC_UART);
}

edgeshot_frame camera_read(void) {
    static uint8_t pixels[EDGESHOT_FRAME_WIDTH * EDGESHOT_FRAME_HEIGHT];
    do {
        while (!uart_is_readable(uart1)) tight_loop_contents();
    } while (!(uart_get_hw(uart1)->dr & UART_UARTDR_BE_BITS));
    uart_read_blocking(uart1, pixels, sizeof pixels);
    return (edgeshot_frame){pixels, EDGESHOT_GREY, EDGESHOT_FRAME_WIDTH, EDGESHOT_FRAME_HEIGHT, 0};
}
