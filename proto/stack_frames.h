/* The frames of a stack that are no kernel function. */
#pragma once

#define USER_FRAME "[user]"     /* the whole stack of a thread that was in user code */
#define HELPER_FRAME "[helper]" /* the root of a stack of one of the engine's own threads */
#define OTHER_FRAME "[other]"   /* stands for what was too rare to keep */
