/* SPDX-License-Identifier: BSD-2-Clause */
/* The members' processes, as the supervisor handles them. */
#ifndef SOAK_CREW_H
#define SOAK_CREW_H

#include "board.h"

void crew_reserve_ports(void);
bool crew_is_alive(int index);
void crew_start(int index);
void crew_start_missing(void);
void crew_kill(int index);
/* Has it close its endpoint amid the traffic, and waits for it to exit. */
void crew_dismiss(int index);
void crew_disband(void);
/* Continues it after this long, in crew_tend(). */
void crew_stop(int index, int ms);
void crew_break(int index);
/* Naps, ends the stops that are due, and counts and replaces the crashed. */
void crew_tend(void);

#endif
