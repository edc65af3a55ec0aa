/* Whether the levels of an imported run took turns, as those of iolab's own do. */
#pragma once

#include "controller/model/import.h"

/*
 * Warns the run of the axes whose levels were each run to the end before the next began. The order
 * is that of the trials' times if all have one, and otherwise their own. Every case has every axis.
 */
void turns_check(struct import *import, struct arena *arena);
