/* Checked frames over the UART, in the format that edgeshm.acquisition.frames describes. */
#ifndef EDGESHM_LINK_H
#define EDGESHM_LINK_H

#include "edgeshm_board.h"

#define LINK_MAX_PAYLOAD 480u /* of a frame to the node */

typedef struct {
    uint8_t type;
    uint16_t left; /* bytes of the payload not yet read */
} link_frame;

/* Lets the previous frame go, and finds the next that is whole and undamaged. With `stale`, nothing has
 * arrived for a while, so the start of a frame whose end is missing is given up. */
bool link_next(link_frame *frame, bool stale);

/* Takes the next bytes of the payload. Returns false, and takes none, if there are too few. */
bool link_read(link_frame *frame, void *to, size_t bytes);

/* Changes with every byte that arrives. */
uint32_t link_arrivals(void);

/* Queues a frame: begin, write `length` bytes in all, end. They wait only if the queue is full, so that
 * sending a verdict does not hold up the next record. */
void link_begin(uint8_t type, size_t length);
void link_write(const void *from, size_t bytes);
void link_end(void);

/* Hands the UART what it can take now. Returns true while more is queued. */
bool link_send(void);

#endif
