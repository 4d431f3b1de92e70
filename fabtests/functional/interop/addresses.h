/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef INTEROP_ADDRESSES_H
#define INTEROP_ADDRESSES_H

/* Random calls on a new FI_AV_TABLE. Nothing is sent to its addresses. */
void compare_address_calls(void);

#endif
