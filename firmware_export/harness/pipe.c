/* Calls `serve` on the host: reads a length and that many bytes, and writes them back as it left them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

void serve(void *request);

int main(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    for (uint32_t bytes; fread(&bytes, sizeof bytes, 1, stdin) == 1;) {
        void *request = malloc(bytes);
        if (!request || fread(request, 1, bytes, stdin) != bytes) return 1;
        serve(request);
        fwrite(request, 1, bytes, stdout);
        fflush(stdout);
        free(request);
    }
    return 0;
}
