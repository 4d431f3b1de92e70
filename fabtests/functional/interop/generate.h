/* SPDX-License-Identifier: BSD-2-Clause */
/* Random steps. They depend on the model alone, never on what has run. */
#ifndef INTEROP_GENERATE_H
#define INTEROP_GENERATE_H

#include "model.h"

/* Among the first `nodes` endpoints. */
struct step generate_step(const struct model *model, int nodes);
/* One that ends something unfinished. False if nothing is. */
bool generate_ending(const struct model *model, struct step *step);

#endif
